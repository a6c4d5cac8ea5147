// Which failures stop a run.
import { type EstateObject, type InstalledGraph, isLoadable } from "../estate/estate";
import { bareName, selectionName } from "./names";
import { compilePattern, matchNames } from "./pattern";
import { type Plan, type PlanMessage, type PlanNode, subjectsOf } from "./plan";
import type { LoadRequest } from "./request";

const namesOfObject = (object: EstateObject): string[] => [object.id, selectionName(object), bareName(object)];
const namesOfNode = (node: PlanNode): string[] => [node.id, ...subjectsOf([node]).flatMap(namesOfObject)];

/** A pattern that times out counts as a match, because stopping the run is the safer mistake. */
function matchesAny(text: string, names: readonly string[]): boolean {
  const { pattern } = compilePattern(text);
  const found = pattern ? matchNames(pattern, names) : [];
  return found === "timeout" || found.length > 0;
}

export function failureStopsRun({ request }: Plan, node: PlanNode): boolean {
  if (request.policy !== "continue_on_error") return request.policy === "fail_fast";
  return request.abortOn.some((text) => matchesAny(text, namesOfNode(node)));
}

/**
 * Warns of `--abort-on` patterns that match nothing, as a typo would otherwise go unnoticed until a load fails.
 * A pattern that matches a loadable outside this plan is fine: a later run may select that loadable.
 */
export function idleAbortPatterns(
  { abortOn }: LoadRequest,
  nodes: readonly PlanNode[],
  graph: InstalledGraph,
): PlanMessage[] {
  return abortOn.flatMap((text, index): PlanMessage[] => {
    if (matchesAny(text, nodes.flatMap(namesOfNode))) return [];
    if (matchesAny(text, graph.objects.filter(isLoadable).flatMap(namesOfObject))) return [];
    const message = `--abort-on ${text} matches nothing that loads, so it will never stop the run.`;
    const help = "A pattern must match a whole name.";
    return [{ severity: "warning", code: "abort_on_unmatched", message, help, word: { field: "abortOn", index } }];
  });
}
