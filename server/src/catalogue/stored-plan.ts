// A plan as an execution stores it, and back.
import type { Estate, ShortcutAddress } from "../estate/estate";
import type { ItemKey } from "../estate/identity";
import type { LoadNode, Plan, PlanNode } from "../plan/plan";

export interface StoredNode extends Pick<PlanNode, "id" | "kind" | "dispatchLocation" | "upstream" | "target"> {
  /** Null for a barrier. */
  readonly logicalId: string | null;
  readonly reason?: LoadNode["reason"];
  /** A barrier's objects, by their logical IDs. */
  readonly publishes?: string;
  readonly crossings?: readonly { readonly producer: string; readonly through: ShortcutAddress | null }[];
}

export type StoredPlan = Pick<Plan, "request" | "items" | "messages">;

const bare = ({ itemType, itemName }: ItemKey): ItemKey => ({ itemType, itemName });

export function storedNode(node: PlanNode): StoredNode {
  const { id, kind, dispatchLocation, upstream } = node;
  const common = { id, kind, dispatchLocation, upstream, target: bare(node.target) };
  if (node.subject) return { ...common, logicalId: node.subject.id, reason: node.reason };
  const crossings = node.crossings.map(({ producer, through }) => ({
    producer: producer.id,
    through: through && { key: through.key, target: bare(through.target) },
  }));
  return { ...common, logicalId: null, publishes: node.publishes?.id, crossings };
}

/** Undefined for a load of something that is no longer a loadable. */
export function restoredNode(stored: StoredNode, { graph: { byId } }: Estate): PlanNode | undefined {
  const { logicalId, publishes = "", crossings = [], reason = "selected", kind, ...common } = stored;
  if (kind === "endpoint_refresh" || kind === "onelake_publication") {
    const found = crossings.flatMap(({ producer: id, through }) => {
      const producer = byId.get(id);
      return producer ? [{ producer, through }] : [];
    });
    return { ...common, kind, subject: null, publishes: byId.get(publishes) ?? null, crossings: found };
  }
  const subject = byId.get(logicalId ?? "");
  return subject?.loadKind ? { ...common, kind: subject.loadKind, subject, reason } : undefined;
}
