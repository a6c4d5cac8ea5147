// A plan's nodes and the edges between them, before they are put in order.
import { loadArtefact } from "../estate/catalogue-rows";
import {
  type BarrierKind,
  derived,
  type Estate,
  type EstateObject,
  type InstalledGraph,
  objectAt,
  type Read,
} from "../estate/estate";
import { compareText, dottedName, itemId, nameInItem } from "../estate/identity";
import { compareTargets } from "../estate/registry";
import type { Lineage, Link } from "./lineage";
import type { BarrierNode, Crossing, LoadNode } from "./plan";
import type { Selection } from "./selection";

type DraftLoad = LoadNode & { upstream: number[] };
type DraftBarrier = BarrierNode & { upstream: number[]; readonly crossings: Crossing[] };

/** Its `upstream` holds positions among the drafts, which may come after its own. */
export type DraftNode = DraftLoad | DraftBarrier;

function dispatchLocation({ key, type }: EstateObject, target: string, graph: InstalledGraph): string {
  if (type === "Semantic model") {
    const installation = graph.items.get(itemId(key));
    return `groups/${installation?.workspaceGuid}/datasets/${installation?.targetItemGuid}/refreshes`;
  }
  const { schemaName, objectName } = loadArtefact(key);
  return key.area ? `${target}/${schemaName}/${objectName}` : `${target}/[_].[${objectName.replaceAll("]", "]]")}]`;
}

type Naming = Pick<LoadNode, "id" | "kind" | "dispatchLocation">;

function namingOf(subject: EstateObject, graph: InstalledGraph): Naming {
  const { target, key, loadKind: kind } = subject;
  if (!kind) throw new TypeError(`${subject.id} was selected, but does not load.`);
  const place = itemId(target);
  const id = kind === "semantic_refresh" ? `load:${place}` : `load:${place}/${nameInItem(key)}`;
  return { id, kind, dispatchLocation: dispatchLocation(subject, place, graph) };
}

/** By index, filled in as objects are first selected. */
const namingsOf = derived(({ objects }: InstalledGraph) =>
  new Array<Naming | undefined>(objects.length).fill(undefined),
);

/** One refresh serves a whole Lakehouse, and one publication serves one upstream load. */
function barrierNode(kind: BarrierKind, read: EstateObject, load: EstateObject): DraftBarrier {
  const isRefresh = kind === "endpoint_refresh";
  const { target } = isRefresh ? read : load;
  return {
    id: isRefresh ? `refresh:${itemId(target)}` : `publish:${itemId(target)}/${dottedName(load.key)}`,
    kind,
    target,
    dispatchLocation: isRefresh ? `${itemId(target)}/sql_endpoint` : null,
    upstream: [],
    subject: null,
    publishes: isRefresh ? null : load,
    crossings: [],
  };
}

/** By target. Within one, barriers come first and loads keep the graph's order. */
function compareNodes(left: DraftNode, right: DraftNode): number {
  return (
    compareTargets(left.target, right.target) ||
    (left.subject?.index ?? -1) - (right.subject?.index ?? -1) ||
    compareText(left.kind, right.kind) ||
    compareText(left.id, right.id)
  );
}

/** The selected loads alone, in the order in which ties break. */
export function unlinkedNodes(selection: Selection, graph: InstalledGraph): DraftLoad[] {
  const namings = namingsOf(graph);
  return selection.indexes.map((index) => {
    const subject = objectAt(graph, index);
    namings[index] ??= namingOf(subject, graph);
    const { id, kind, dispatchLocation } = namings[index];
    return {
      id,
      kind,
      target: subject.target,
      dispatchLocation,
      upstream: [],
      subject,
      reason: selection.reasonFor(index),
    };
  });
}

/** The loads with their edges and barriers, in the order in which ties break. */
export function linkedNodes(selection: Selection, lineage: Lineage, { graph, installedBy }: Estate): DraftNode[] {
  const loads = unlinkedNodes(selection, graph);
  const nodes: DraftNode[] = [...loads];
  const positions = new Int32Array(graph.objects.length);
  selection.indexes.forEach((index, position) => {
    positions[index] = position;
  });
  const positionOf = (index: number): number => positions[index] ?? 0;

  const barriers = new Map<string, { readonly node: DraftBarrier; readonly position: number }>();
  const barrierAfter = (load: number, kind: BarrierKind, { producer, through }: Read): number => {
    const read = objectAt(graph, producer);
    const node = barrierNode(kind, read, objectAt(graph, load));
    const barrier = barriers.get(node.id) ?? { node, position: nodes.push(node) - 1 };
    barriers.set(node.id, barrier);
    barrier.node.upstream.push(positionOf(load));
    barrier.node.crossings.push({ producer: read, through });
    return barrier.position;
  };

  const waitFor = ({ producer, crossing }: Link): number =>
    installedBy === "weaver" && crossing?.barrier
      ? barrierAfter(producer, crossing.barrier, crossing)
      : positionOf(producer);
  for (const load of loads) {
    const { subject } = load;
    load.upstream = lineage.readsDirectly(subject)
      ? subject.upstream.map(positionOf)
      : [...new Set(lineage.linksOf(subject.index).map(waitFor))];
  }
  for (const { node } of barriers.values()) node.upstream = [...new Set(node.upstream)];
  // A model that records no source may read anything, so it waits for everything.
  for (const model of loads.filter(({ kind, subject }) => kind === "semantic_refresh" && subject.reads.length === 0)) {
    model.upstream = nodes.flatMap(({ kind }, position) => (kind === "semantic_refresh" ? [] : [position]));
  }
  if (barriers.size === 0) return nodes;
  const sorted = [...nodes.entries()].sort(([, left], [, right]) => compareNodes(left, right));
  return rearranged(
    nodes,
    sorted.map(([position]) => position),
  );
}

/** Puts nodes in a new order, given as their old positions, and renumbers what each waits for. */
export function rearranged(nodes: readonly DraftNode[], order: readonly number[]): DraftNode[] {
  const movedTo = new Int32Array(nodes.length);
  order.forEach((from, position) => {
    movedTo[from] = position;
  });
  const moved = nodes.slice();
  nodes.forEach((node, from) => {
    const { upstream } = node;
    for (let at = 0; at < upstream.length; at++) upstream[at] = movedTo[upstream[at] ?? 0] ?? 0;
    moved[movedTo[from] ?? 0] = node;
  });
  return moved;
}
