// Problems, with suggestions, for names that no document declares.

import type { Place, Problem, Remedy } from "../common/problem";
import { didYouMean } from "../common/wording";
import { dottedName, itemId, logicalId, type ObjectKey } from "../estate/identity";
import type { Reference } from "./document";
import { BUILT_IN_SCHEMA, BUILT_IN_TABLES } from "./names";
import type { Entry, Namespace } from "./namespace";

/** Limits searches for a suggestion: each compares many names, and deleting a folder can leave thousands unresolved. */
const MOST_SEARCHES = 100;

const KIND_WORDS = { relation: "Table, View or shortcut", folder: "Folder", shortcut: "shortcut" };

export class UnresolvedNames {
  private searches = 0;

  constructor(private readonly names: Namespace) {}

  /** The problem for a name that `reader` refers to but that its own item lacks. */
  inItem(reader: Entry, kind: NonNullable<Reference["name"]>["kind"], key: ObjectKey, place: Place): Problem {
    const message = `${itemId(key)} has no ${KIND_WORDS[kind]} called ${dottedName(key)}.`;
    const { help, suggestion } = this.remedyInItem(reader, key);
    // The suggestion `S.O` cannot be pasted over a Python import, or used for a name that needs quotes.
    const fitsInPlace = !reader.document.path.endsWith(".py") && /^[\p{L}\d_.]+$/u.test(suggestion ?? "");
    return { code: "unresolved_reference", message, help, ...(fitsInPlace && { suggestion }), place };
  }

  /** The problem for a missing object in any item. The suggestion is a full ID. */
  inProject(key: ObjectKey, place: Place): Problem {
    const ids = this.searches++ < MOST_SEARCHES ? this.names.entries().map(({ id }) => id) : [];
    const message = `This project has no ${logicalId(key)}.`;
    return { code: "unresolved_reference", message, ...didYouMean(logicalId(key), ids), place };
  }

  private remedyInItem(reader: Entry, key: ObjectKey): Remedy {
    if (key.schema === BUILT_IN_SCHEMA) {
      const builtIn = BUILT_IN_TABLES.map((object) => dottedName({ schema: BUILT_IN_SCHEMA, object }));
      return didYouMean(dottedName(key), builtIn);
    }
    if (key.area === "Files" && key.itemType !== "Lakehouse") {
      return { help: "Only a Lakehouse has Folders. Move this Table there, and reach it by a shortcut." };
    }
    if (this.searches++ >= MOST_SEARCHES) return {};

    const isNear = (other: Entry): boolean =>
      other.key.itemName === key.itemName && other.key.itemType === key.itemType;
    const namesakes = this.names.where((other) => other.key.object === key.object);
    const elsewhere = namesakes.find((other) => !isNear(other) && other.key.schema === key.schema);
    if (elsewhere) return { help: `${elsewhere.id} is in another item. Add a shortcut to it in shortcuts.yml.` };

    // If the schema exists, assume that either the object's name or the schema is wrong, but not both.
    const schema = this.names.usualSchema(key);
    const candidates = this.names
      .where((other) => schema === undefined || other.key.schema === schema)
      .concat(namesakes)
      .filter((other) => isNear(other) && other.key.area === key.area && other !== reader)
      .map((other) => dottedName(other.key));
    const otherwise = "Add its document. If it lives outside the project, list what this one needs under Dependencies.";
    return didYouMean(dottedName(key), candidates, otherwise);
  }
}
