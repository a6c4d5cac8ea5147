// A plan as an execution stores it, and back.
import type { Estate, EstateObject } from "../estate/estate";
import type { ItemKey } from "../estate/identity";
import type { LoadNode, Plan, PlanNode } from "../plan/plan";

export interface StoredNode extends Pick<PlanNode, "id" | "kind" | "dispatchLocation" | "upstream"> {
  readonly target: ItemKey;
  /** Null for a barrier. */
  readonly logicalId: string | null;
  readonly reason?: LoadNode["reason"];
  readonly crossings?: readonly (readonly [producer: string, through: string | null])[];
}

export type StoredPlan = Pick<Plan, "request" | "items" | "messages">;

export function storedNode(node: PlanNode): StoredNode {
  const { id, kind, dispatchLocation, upstream, target } = node;
  const common = {
    id,
    kind,
    dispatchLocation,
    upstream,
    target: { itemType: target.itemType, itemName: target.itemName },
  };
  if (node.subject) return { ...common, logicalId: node.subject.id, reason: node.reason };
  const crossings = node.crossings.map(({ producer, through }) => [producer.id, through?.id ?? null] as const);
  return { ...common, logicalId: null, crossings };
}

/** Undefined for a load of something that is no longer a loadable. */
export function restoredNode(
  { logicalId, crossings = [], reason = "selected", ...node }: StoredNode,
  { graph }: Estate,
): PlanNode | undefined {
  const find = (id: string | null): EstateObject | null => (id === null ? null : (graph.byId.get(id) ?? null));
  const { kind } = node;
  if (kind === "endpoint_refresh" || kind === "onelake_publication") {
    const found = crossings.flatMap(([id, through]) => {
      const producer = find(id);
      return producer ? [{ producer, through: find(through) }] : [];
    });
    return { ...node, kind, subject: null, crossings: found };
  }
  const subject = find(logicalId);
  return subject?.loadKind ? { ...node, kind: subject.loadKind, subject, reason } : undefined;
}
