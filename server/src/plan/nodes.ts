// A plan's nodes and the edges between them, before they are put in order.
import { loadArtefact } from "../estate/catalogue-rows";
import { type Estate, type EstateObject, type InstalledGraph, objectAt, type Read } from "../estate/estate";
import { compareText, dottedName, itemId, nameInItem } from "../estate/identity";
import { compareTargets } from "../estate/registry";
import type { Lineage } from "./lineage";
import type { BarrierKind, BarrierNode, Crossing, LoadNode } from "./plan";
import type { Selection } from "./selection";

type DraftLoad = LoadNode & { upstream: number[] };
type DraftBarrier = BarrierNode & { upstream: number[]; readonly crossings: Crossing[] };

/** Its `upstream` holds positions among the drafts, in any order. */
export type DraftNode = DraftLoad | DraftBarrier;

function dispatchLocation({ key, type }: EstateObject, target: string, graph: InstalledGraph): string {
  if (type === "Semantic model") {
    const installation = graph.items.get(itemId(key));
    return `groups/${installation?.workspaceGuid}/datasets/${installation?.targetItemGuid}/refreshes`;
  }
  const { schemaName, objectName } = loadArtefact(key);
  return key.area ? `${target}/${schemaName}/${objectName}` : `${target}/[_].[${objectName.replaceAll("]", "]]")}]`;
}

function loadNode(subject: EstateObject, reason: LoadNode["reason"], graph: InstalledGraph): DraftLoad {
  const { target, key, loadKind } = subject;
  if (!loadKind) throw new TypeError(`${subject.id} was selected, but does not load.`);
  const place = itemId(target);
  return {
    id: loadKind === "semantic_refresh" ? `load:${place}` : `load:${place}/${nameInItem(key)}`,
    kind: loadKind,
    target,
    dispatchLocation: dispatchLocation(subject, place, graph),
    upstream: [],
    subject,
    reason,
  };
}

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
  return Array.from(Int32Array.from(selection.keys()).sort(), (index) =>
    loadNode(objectAt(graph, index), selection.get(index) ?? "selected", graph),
  );
}

/** The loads with their edges and barriers, in the order in which ties break. */
export function linkedNodes(selection: Selection, lineage: Lineage, { graph, installedBy }: Estate): DraftNode[] {
  const loads = unlinkedNodes(selection, graph);
  const nodes: DraftNode[] = [...loads];
  const positionOf = new Int32Array(graph.objects.length);
  for (const [position, { subject }] of loads.entries()) positionOf[subject.index] = position;

  const barriers = new Map<string, { readonly node: DraftBarrier; readonly position: number }>();
  const barrierAfter = (load: number, kind: BarrierKind, { producer, through }: Read): number => {
    const read = objectAt(graph, producer);
    const node = barrierNode(kind, read, objectAt(graph, load));
    const barrier = barriers.get(node.id) ?? { node, position: nodes.push(node) - 1 };
    barriers.set(node.id, barrier);
    barrier.node.upstream.push(positionOf[load] ?? 0);
    barrier.node.crossings.push({ producer: read, through });
    return barrier.position;
  };

  for (const { subject, upstream } of loads) {
    for (const { producer, crossing } of lineage.linksOf(subject.index)) {
      const kind = installedBy === "weaver" && crossing?.barrier;
      upstream.push(kind ? barrierAfter(producer, kind, crossing) : (positionOf[producer] ?? 0));
    }
  }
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

/** Puts nodes in a new order, given as their old positions. Each `upstream` follows, sorted and without repeats. */
export function rearranged(nodes: readonly DraftNode[], order: readonly number[]): DraftNode[] {
  const movedTo = new Int32Array(nodes.length);
  for (const [position, from] of order.entries()) movedTo[from] = position;
  const moved = [...nodes];
  for (const [from, node] of nodes.entries()) {
    const upstream = node.upstream.map((position) => movedTo[position] ?? 0).sort((left, right) => left - right);
    node.upstream = upstream.filter((position, at) => position !== upstream[at - 1]);
    moved[movedTo[from] ?? 0] = node;
  }
  return moved;
}
