// Why a request or its selection cannot run. See `items.ts` and `name-problems.ts` for items and names.
import { type Adjacency, cycleThrough, stronglyConnected } from "../common/digraph";
import { listed } from "../common/wording";
import { type Estate, type InstalledGraph, objectAt } from "../estate/estate";
import { itemId } from "../estate/identity";
import { itemWord } from "./items";
import type { Lineage } from "./lineage";
import { compilePattern, type Pattern } from "./pattern";
import { nameOfNode, type PlanMessage, type PlanNode, refusal } from "./plan";
import type { LoadRequest } from "./request";
import type { Selection } from "./selection";

/** The most problems, or members of a cycle, to report. Any more would bury the first. */
const MOST_REPORTED = 20;

export function unknownMirrorState({ stale }: LoadRequest, { hasMirrorStatuses, graph }: Estate): PlanMessage[] {
  if (!stale || hasMirrorStatuses || !graph.objects.some((object) => object.mirrored)) return [];
  const help = "Name it with mirror: in the workspace configuration.";
  const message = "--stale needs the load state of the catalogue that this estate mirrors.";
  return [refusal("mirror_not_named", message, { help, word: { field: "stale" } })];
}

export function compilePatterns(
  request: LoadRequest,
  field: "names" | "abortOn",
): { patterns: Pattern[]; problems: PlanMessage[] } {
  const compiled = request[field].map(compilePattern);
  return {
    patterns: compiled.flatMap(({ pattern }) => pattern ?? []),
    problems: compiled.flatMap(({ problem }, index) =>
      problem ? [{ ...problem, severity: "error", word: { field, index } }] : [],
    ),
  };
}

const GUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;

/** A refresh is addressed by the two GUIDs that the model's build recorded. */
export function unboundModels(nodes: readonly PlanNode[], request: LoadRequest, graph: InstalledGraph): PlanMessage[] {
  return nodes
    .filter(({ kind }) => kind === "model")
    .map(nameOfNode)
    .flatMap((id) => {
      const { workspaceGuid, targetItemGuid } = graph.items.get(id) ?? {};
      if (GUID.test(workspaceGuid ?? "") && GUID.test(targetItemGuid ?? "")) return [];
      const remedy = { help: `Build ${id} again.`, word: itemWord(request.items, id) };
      return [refusal("model_not_bound", `The catalogue does not say which Fabric model ${id} is.`, remedy)];
    });
}

export function reloadedFolders(nodes: readonly PlanNode[], { reload }: LoadRequest): PlanMessage[] {
  const folders = reload ? nodes.filter(({ kind }) => kind === "folder").map(nameOfNode) : [];
  if (folders.length === 0) return [];
  return [
    refusal("reload_of_folder", `--reload takes Tables only, but the selection holds ${listed(folders, 3)}.`, {
      help: "Select the Tables alone, such as with --name 'Tables/.*'.",
      word: { field: "reload" },
    }),
  ];
}

/** Refuses a plan if a selected or omitted object has an unresolved reference, as the order could then be wrong. */
export function unresolvedReads(
  selection: Selection,
  { omitted }: Lineage,
  request: LoadRequest,
  graph: InstalledGraph,
): PlanMessage[] {
  return selection.indexes
    .concat(omitted)
    .filter((index) => objectAt(graph, index).unresolved.length > 0)
    .flatMap((index): PlanMessage[] => {
      const { key, unresolved } = objectAt(graph, index);
      const word = itemWord(request.items, itemId(key));
      return unresolved.map((problem) => ({ ...problem, severity: "error", word }));
    })
    .slice(0, MOST_REPORTED);
}

function cycleFrom(isStart: (vertex: number) => boolean, upstream: Adjacency): number[] {
  for (const component of stronglyConnected(upstream)) {
    const start = component.find(isStart);
    const cycle = start === undefined ? [] : cycleThrough([start, ...component], upstream);
    if (cycle.length > 0) return cycle;
  }
  return [];
}

function cycleText([first, ...rest]: readonly string[], verb: string): string {
  const shown = rest.length > MOST_REPORTED ? [...rest.slice(0, MOST_REPORTED), "others"] : rest;
  return `${first} ${verb} ${[...shown, first].join(`, which ${verb} `)}.`;
}

/** Names one cycle among nodes that cannot be ordered, with the views and omitted tables that it runs through. */
export function cycleAmong(
  nodes: readonly PlanNode[],
  selection: Selection,
  { crossed }: Lineage,
  graph: InstalledGraph,
): PlanMessage {
  const reads = graph.objects.map(({ index, upstream }) =>
    selection.has(index) || crossed.has(index) ? upstream : [],
  );
  const objects = cycleFrom((index) => selection.has(index), reads).map((index) => objectAt(graph, index).id);
  if (objects.length > 0) {
    const help = "Remove one of these dependencies and build again.";
    return refusal("dependency_cycle", `The selection holds a cycle: ${cycleText(objects, "reads")}`, { help });
  }
  const waits = nodes.map(({ upstream }) => upstream);
  const ids = cycleFrom(() => true, waits).map((nodeIndex) => nodes[nodeIndex]?.id ?? "");
  const help = "One refresh serves a whole Lakehouse, so load these in two runs.";
  return refusal("dependency_cycle", `The barriers make a cycle: ${cycleText(ids, "waits for")}`, { help });
}
