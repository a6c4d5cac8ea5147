// Turns rows that were picked by hand into command lines, so that a click runs what a typed command would.
import { loadArguments } from "../../command/write";
import { type EstateObject, type InstalledGraph, isLoadable } from "../../estate/estate";
import { groupBy } from "../../estate/group-by";
import { itemId, storedSchema } from "../../estate/identity";
import { HeddleError } from "../../estate/problem";
import { boundaryOf } from "../../plan/items";
import { patternMatches, selectionName } from "../../plan/names";
import { escapeName } from "../../plan/pattern";
import { compilePatterns } from "../../plan/refusals";
import { EVERYTHING } from "../../plan/request";
import { namedLoadables } from "../../plan/selection";
import { schemasByItem } from "./outline";

/** Windows allows a command line 32,767 characters. */
const LONGEST_PATTERNS = 30_000;

/**
 * Command lines that select exactly these loadables. There is one, unless a name also stands for a table that
 * was not picked in another of the items.
 */
export function selectingLines(
  graph: InstalledGraph,
  picked: Iterable<EstateObject>,
  flags: readonly string[],
): string[][] {
  const wanted = [...new Set(picked)].filter(isLoadable);
  if (wanted.length === 0) return [];
  const together = selecting(graph, wanted, flags);
  if (together) return [together];
  return [...groupBy(wanted, ({ key }) => itemId(key))].map(([item, own]) => {
    const line = selecting(graph, own, flags);
    if (line) return line;
    throw new HeddleError({
      code: "selection_inexact",
      message: `No command line selects just these tables of ${item}.`,
      help: "Pick fewer, or a whole schema. Tables whose names differ only in case must be picked together.",
    });
  });
}

function selecting(
  graph: InstalledGraph,
  wanted: readonly EstateObject[],
  flags: readonly string[],
): string[] | undefined {
  const line = (items: readonly string[], names: readonly string[]): string[] => [
    ...loadArguments({ ...EVERYTHING, items, names }),
    ...flags,
  ];
  const own = [...new Set(wanted.map(({ key }) => itemId(key)))];
  const expands = flags.includes("--ancestors") || flags.includes("--descendants");
  // Whole items need no pattern, and without one a load keeps its order.
  if (!expands && patternMatches(".*", own, graph).length === wanted.length) return line(own, []);

  const names = patternsFor(graph, wanted);
  if (names.join().length > LONGEST_PATTERNS) return undefined;
  const { patterns } = compilePatterns({ ...EVERYTHING, names }, "names");
  const isExact = (items: readonly string[]): boolean => {
    const { named, problems } = namedLoadables(patterns, boundaryOf(items, graph), graph);
    const matched = new Set(named);
    return problems.length === 0 && matched.size === wanted.length && wanted.every(({ index }) => matched.has(index));
  };
  // Items bound an expansion, so it names as few as it can: none, or all but those that hold a namesake.
  const withNamesakes = new Set(names.flatMap((name) => patternMatches(name, [], graph).map(({ key }) => itemId(key))));
  const others = [...schemasByItem(graph).keys()].filter((item) => !withNamesakes.has(item));
  const items = (expands ? [[], [...own, ...others]] : [own]).find(isExact);
  return items && line(items, names);
}

/** One pattern for each schema. */
function patternsFor(graph: InstalledGraph, wanted: readonly EstateObject[]): string[] {
  const bySchema = groupBy(wanted, ({ key }) => `${itemId(key)}/${storedSchema(key)}`);
  const patterns = [...bySchema.values()].flatMap(([first, ...rest]) => {
    if (!first) return [];
    if (rest.length === 0) return [escapeName(selectionName(first))];
    const schema = storedSchema(first.key);
    const all = schemasByItem(graph).get(itemId(first.key))?.get(schema)?.filter(isLoadable);
    const objects =
      all?.length === rest.length + 1
        ? ".*"
        : `(${[first, ...rest].map(({ key }) => escapeName(key.object)).join("|")})`;
    return [escapeName(`${schema}.`) + objects];
  });
  return [...new Set(patterns)];
}
