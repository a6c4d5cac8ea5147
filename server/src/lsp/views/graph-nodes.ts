// A plan as the graph and the Run Load picker show it, with why each node is there.

import { reachable } from "../../common/digraph";
import type { Instant } from "../../common/instant";
import { listed } from "../../common/wording";
import { type Estate, type EstateObject, isLoadable, objectAt } from "../../estate/estate";
import { assessLoad } from "../../estate/health";
import { itemId, storedSchema } from "../../estate/identity";
import { bareName, patternMatches } from "../../plan/names";
import { type BarrierNode, isLoad, type LoadNode, type Plan, type PlanNode } from "../../plan/plan";
import { cutoffInstant } from "../../plan/request";
import type { GraphNode } from "../../protocol/plan-graph";
import { healthOf } from "./outline";

export function nodeName(node: PlanNode): string {
  switch (node.role) {
    case "load":
      return bareName(node.subject);
    case "barrier":
      return node.publishes ? `Publish ${bareName(node.publishes)}` : `Refresh ${node.target.itemName}`;
  }
}

/** The plan's nodes in order, then its crossed objects, which lie between nodes but do not run. */
export function graphNodes(plan: Plan, estate: Estate, now: Instant): GraphNode[] {
  const health = healthOf(estate, now);
  const whyOf = explainer(plan, estate, now);
  const drawn = [...plan.nodes.map((node) => (isLoad(node) ? node.subject : null)), ...plan.crossed];
  const nodeIndexes = new Map(drawn.flatMap((object, at) => (object ? [[object.index, at] as const] : [])));
  const drawnAmong = (indexes: readonly number[]): number[] => indexes.flatMap((index) => nodeIndexes.get(index) ?? []);
  const about = (object: EstateObject): Pick<GraphNode, "objectId" | "name" | "item" | "schema" | "health"> => ({
    objectId: object.id,
    name: bareName(object),
    item: itemId(object.key),
    schema: storedSchema(object.key),
    health: health[object.index] ?? null,
  });

  /**
   * Where table C reads view B, which reads table A, the plan has the edge A -> C but the drawing has A -> B -> C. An
   * edge from a barrier is always kept.
   */
  function upstreamOf({ subject, upstream }: LoadNode): number[] {
    if (plan.crossed.length === 0 || subject.reads.length === 0) return [...upstream];
    const read = drawnAmong(subject.upstream);
    const kept = upstream.filter((at) => !drawn[at] || read.includes(at));
    return [...kept, ...read.filter((at) => at >= plan.nodes.length)];
  }

  function drawNode(node: PlanNode): GraphNode {
    const { id, upstream, target } = node;
    switch (node.role) {
      case "load": {
        const role = node.reason === "selected" ? "seed" : node.reason;
        return { ...about(node.subject), id, role, why: whyOf(node), upstream: upstreamOf(node) };
      }
      case "barrier": {
        const place = { objectId: null, item: itemId(target), schema: "", health: null };
        return { ...place, id, name: nodeName(node), role: "barrier", why: whyBarrier(node), upstream };
      }
    }
  }

  const crossed = plan.crossed.map(
    (object): GraphNode => ({
      ...about(object),
      id: `crossed:${object.id}`,
      role: "crossed",
      why: `${isLoadable(object) ? "It is not selected" : `A ${object.role === "Shortcut" ? "shortcut" : object.type} does not load`}, but the order of the loads passes through it.`,
      upstream: drawnAmong(object.upstream),
    }),
  );
  return [...plan.nodes.map(drawNode), ...crossed];
}

function whyBarrier({ kind, target, crossings }: BarrierNode): string {
  const read = listed([...new Set(crossings.map(({ producer }) => bareName(producer)))], 3);
  return kind === "endpoint_refresh"
    ? `The SQL endpoint of ${itemId(target)} must catch up before ${read} can be read through it.`
    : `OneLake must publish ${read} before another engine reads it.`;
}

function explainer({ request, nodes }: Plan, estate: Estate, now: Instant): (node: LoadNode) => string {
  const { graph } = estate;
  const seeds = nodes.flatMap((node) => (isLoad(node) && node.reason === "selected" ? [node.subject.index] : []));
  const matchedBy = new Map<EstateObject, string>();
  for (const name of request.names.toReversed()) {
    for (const object of patternMatches(name, request.items, graph)) matchedBy.set(object, name);
  }

  /** Maps each ancestor (or descendant) of the selected objects to the nearest selected object that leads to it. */
  function seedsOf(direction: "upstream" | "downstream"): Map<number, number> {
    const origins = new Map(seeds.map((seed) => [seed, seed]));
    const relatives = reachable(
      seeds,
      (index) => objectAt(graph, index)[direction],
      (index) => !origins.has(index),
    );
    for (const [index, from] of relatives) origins.set(index, origins.get(from) ?? from);
    return origins;
  }
  const origins = {
    ancestor: request.ancestors ? seedsOf("upstream") : undefined,
    descendant: request.descendants ? seedsOf("downstream") : undefined,
  };

  return ({ subject, reason }) => {
    if (reason !== "selected") {
      const seed = bareName(objectAt(graph, origins[reason]?.get(subject.index) ?? subject.index));
      return reason === "ancestor"
        ? `${seed} depends on it, so --ancestors adds it.`
        : `It depends on ${seed}, so --descendants adds it.`;
    }
    const pattern = matchedBy.get(subject);
    const stale = request.stale && assessLoad(estate, subject, cutoffInstant(request.asOf, now)).findings[0]?.message;
    const reasons = [pattern !== undefined && `It matches ${pattern}`, stale].filter(Boolean);
    return reasons.join("\n") || `Every loadable of ${itemId(subject.key)} is selected.`;
  };
}
