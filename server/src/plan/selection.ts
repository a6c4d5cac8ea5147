// Which loadables run: items, then names, then staleness, then expansion.
import { reachable } from "../estate/digraph";
import { type Estate, type InstalledGraph, isLoadable, objectAt } from "../estate/estate";
import { assessLoad } from "../estate/health";
import type { Instant } from "../estate/instant";
import type { Boundary } from "./items";
import { ambiguousName, runawayPattern, unmatchedName } from "./name-problems";
import { matchObjects, selectable } from "./names";
import type { Pattern } from "./pattern";
import type { LoadNode, PlanMessage } from "./plan";
import type { LoadRequest } from "./request";

/** Why each selected loadable runs, by its index. */
export type Selection = ReadonlyMap<number, LoadNode["reason"]>;

/** The indexes of the loadables that the patterns match. With no pattern, those of every loadable. */
export function namedLoadables(
  patterns: readonly Pattern[],
  boundary: Boundary,
  graph: InstalledGraph,
): { named: number[]; problems: PlanMessage[] } {
  const named: number[] = [];
  const problems: PlanMessage[] = [];
  if (patterns.length === 0) {
    for (const object of graph.objects)
      if (isLoadable(object) && boundary.holds(object.index)) named.push(object.index);
  }
  for (const [index, pattern] of patterns.entries()) {
    const word = { field: "names", index } as const;
    const matching = matchObjects(pattern, graph);
    if (matching === "timeout") {
      problems.push(runawayPattern(pattern.text, word));
      continue;
    }
    const matches = selectable(matching, boundary);
    const problem =
      matches.length > 0
        ? ambiguousName(pattern.text, matches, word)
        : unmatchedName(pattern.text, matching, boundary, graph, word);
    if (problem) problems.push(problem);
    for (const { object } of matches) named.push(object.index);
  }
  return { named, problems };
}

export function isStale(estate: Estate, index: number, asOf: Instant): boolean {
  return assessLoad(estate, objectAt(estate.graph, index), asOf).severity !== "green";
}

/** The loadables upstream or downstream of some objects, by paths that stay within the boundary. */
export function relatives(
  seeds: readonly number[],
  direction: "upstream" | "downstream",
  boundary: Boundary,
  graph: InstalledGraph,
): number[] {
  const reached = reachable(seeds, (index) => objectAt(graph, index)[direction], boundary.holds);
  return [...reached].filter((index) => isLoadable(objectAt(graph, index)));
}

/** Both closures start from the seeds alone, so a descendant brings none of its other ancestors. */
export function expand(
  seeds: readonly number[],
  request: LoadRequest,
  boundary: Boundary,
  graph: InstalledGraph,
): Selection {
  const selection = new Map<number, LoadNode["reason"]>();
  const add = (indexes: readonly number[], reason: LoadNode["reason"]): void => {
    for (const index of indexes) if (!selection.has(index)) selection.set(index, reason);
  };
  add(seeds, "selected");
  if (request.ancestors) add(relatives(seeds, "upstream", boundary, graph), "ancestor");
  if (request.descendants) add(relatives(seeds, "downstream", boundary, graph), "descendant");
  return selection;
}
