import type { EstateObject, LoadKind } from "../estate/estate";
import type { ItemKey } from "../estate/identity";
import type { Problem } from "../estate/problem";
import type { LoadRequest, RequestWord } from "./request";

export type BarrierKind = "endpoint_refresh" | "onelake_publication";

interface NodeBase {
  /** Such as `load:Warehouse/Ops/Flight.Delay`. */
  readonly id: string;
  readonly target: ItemKey;
  readonly dispatchLocation: string | null;
  /** The positions in `Plan.nodes` of the nodes that it waits for. Each is before its own. */
  readonly upstream: readonly number[];
  /** Why the node cannot run, where the catalogue already shows it. */
  readonly invalid?: Problem;
}

export interface LoadNode extends NodeBase {
  readonly kind: LoadKind;
  readonly subject: EstateObject;
  readonly reason: "selected" | "ancestor" | "descendant";
}

export interface BarrierNode extends NodeBase {
  readonly kind: BarrierKind;
  readonly subject: null;
  /** What is read across the barrier, and the shortcut that it is read through, if any. */
  readonly crossings: readonly { readonly producer: EstateObject; readonly through: EstateObject | null }[];
}

export type PlanNode = LoadNode | BarrierNode;

/** Something to say about a request, at the word that it concerns. */
export interface PlanMessage extends Problem {
  readonly severity: "error" | "warning" | "info";
  readonly word?: RequestWord;
}

export interface Plan {
  readonly request: LoadRequest;
  /** The requested item IDs. */
  readonly items: readonly string[];
  /** In the order in which one worker would run them. */
  readonly nodes: readonly PlanNode[];
  /** Warnings and information. */
  readonly messages: readonly PlanMessage[];
}

export type Planning =
  | { readonly outcome: "planned"; readonly plan: Plan }
  | { readonly outcome: "refused"; readonly problems: readonly PlanMessage[] };
