// The objects that a completion list offers. The editor asks again with each letter, so a short list will do.
import { type Area, logicalId, type ObjectKey } from "../../estate/identity";
import { keyOfPath } from "../../project/discover";
import { keyIn } from "../../project/names";
import type { Entry } from "../../project/namespace";
import type { OpenProject } from "../open-project";
import { indexOf } from "./project-index";

export const MOST_OFFERED = 100;

export function objectsNamedLike({ files }: OpenProject, typed: string, fits: (key: ObjectKey) => boolean): Entry[] {
  return indexOf(files).names.search(typed, MOST_OFFERED, ({ key }) => fits(key));
}

/** The objects that the document at `path` could read: the others in `area` of its item whose names match `typed`. */
export function objectsToRead({ files }: OpenProject, path: string, area: Area, typed: string): Entry[] {
  const own = keyOfPath(path);
  if (!own) return [];
  const place = keyIn(own, area, own);
  const [ownId, nameStart] = [logicalId(own), logicalId(place).length - own.schema.length - own.object.length - 1];
  const wanted = typed.toLowerCase();
  return indexOf(files).names.search(typed, MOST_OFFERED, ({ id, folded, key }) => {
    const isNear = key.itemName === own.itemName && key.itemType === own.itemType && key.area === place.area;
    return isNear && id !== ownId && folded.includes(wanted, nameStart);
  });
}
