// What `--name` patterns select.

import { derived } from "../common/derived";
import { Recent } from "../common/recent";
import { type EstateObject, type InstalledGraph, isLoadable } from "../estate/estate";
import { dottedName, itemId, nameInItem } from "../estate/identity";
import { type Boundary, boundaryOf } from "./items";
import { compilePattern, matchNames, type Pattern } from "./pattern";

/** `Tables/Raw.Airport` in a Lakehouse, `Raw.Airport` in a Warehouse, and `SemanticModel/Sales` for a model. */
export function selectionName({ id, key, type }: EstateObject): string {
  return type === "Semantic model" ? id : nameInItem(key);
}

/** Without the area, or a model's item type. */
export function bareName({ key, type }: EstateObject): string {
  return type === "Semantic model" ? key.itemName : dottedName(key);
}

export interface Match {
  readonly object: EstateObject;
  /** Only its bare name matched. */
  readonly bare: boolean;
}

export type Matching = readonly Match[] | "timeout";

/** Every name that a pattern is tried on. An object's bare name, if it has one, directly follows its full name. */
const namesOf = derived(({ objects }: InstalledGraph) => {
  const names: string[] = [];
  const matches: Match[] = [];
  for (const object of objects) {
    names.push(selectionName(object));
    matches.push({ object, bare: false });
    if (object.key.itemType === "Warehouse") continue;
    names.push(bareName(object));
    matches.push({ object, bare: true });
  }
  return { names, matches };
});

const PATTERNS_KEPT = 64;

/** A keystroke changes one pattern of a file, and the others should not be matched again. */
const recentMatchings = derived((_: InstalledGraph) => new Recent<Matching>(PATTERNS_KEPT));

/** Every object that matches, in any item and whether it loads or not, in the graph's order. */
export function matchObjects(pattern: Pattern, graph: InstalledGraph): Matching {
  return recentMatchings(graph).get(pattern.text, () => matchAfresh(pattern, graph));
}

function matchAfresh(pattern: Pattern, graph: InstalledGraph): Matching {
  const { names, matches } = namesOf(graph);
  const indexes = matchNames(pattern, names);
  if (indexes === "timeout") return indexes;
  const found: Match[] = [];
  for (const index of indexes) {
    const match = matches[index];
    if (match && match.object !== found.at(-1)?.object) found.push(match);
  }
  return found;
}

export function selectable(matches: readonly Match[], boundary: Boundary): Match[] {
  return matches.filter(({ object }) => isLoadable(object) && boundary.holds(object.index));
}

/** A Folder and a Table of one item that the same bare name reached. Only the area tells them apart. */
export function twinsAmong(matches: readonly Match[]): [folder: EstateObject, table: EstateObject] | undefined {
  const address = ({ key }: EstateObject): string => `${itemId(key)}/${dottedName(key).toLowerCase()}`;
  // In the graph's order, an item's Files come before its Tables.
  const folders = new Map<string, EstateObject>();
  for (const { object, bare } of matches) {
    if (!bare) continue;
    if (object.key.area === "Files") folders.set(address(object), object);
    const folder = object.key.area === "Tables" && folders.size > 0 && folders.get(address(object));
    if (folder) return [folder, object];
  }
  return undefined;
}

/** The loadables that one pattern selects within some items, or within all of them. A faulty pattern selects none. */
export function patternMatches(text: string, items: readonly string[], graph: InstalledGraph): EstateObject[] {
  const { pattern } = compilePattern(text);
  const matching = pattern ? matchObjects(pattern, graph) : [];
  return matching === "timeout" ? [] : selectable(matching, boundaryOf(items, graph)).map(({ object }) => object);
}

/**
 * The items to name so that patterns select only in `own`. Items also bound expansion and order, so this leaves out
 * as little as it can: it names none, or else every item but those that hold a namesake.
 */
export function widestItems(own: readonly string[], patterns: readonly string[], graph: InstalledGraph): string[] {
  const withNamesake = new Set(
    patterns.flatMap((text) => patternMatches(text, [], graph).map(({ key }) => itemId(key))),
  );
  for (const item of own) withNamesake.delete(item);
  if (withNamesake.size === 0) return [];
  return [...new Set([...own, ...boundaryOf([], graph).items])].filter((item) => !withNamesake.has(item));
}
