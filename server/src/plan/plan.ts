import type { BarrierKind, EstateObject, LoadKind, ShortcutAddress } from "../estate/estate";
import type { ItemKey } from "../estate/identity";
import type { Problem } from "../estate/problem";
import type { LoadRequest, RequestWord } from "./request";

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
  /** The table whose commit a publication waits for. A refresh has none. */
  readonly publishes: EstateObject | null;
  readonly crossings: readonly Crossing[];
}

/** What is read across a barrier, and the shortcut that it is read through, if any. */
export interface Crossing {
  readonly producer: EstateObject;
  readonly through: ShortcutAddress | null;
}

export type PlanNode = LoadNode | BarrierNode;

/** Something to say about a request, at the word that it concerns. */
export interface PlanMessage extends Problem {
  readonly severity: "error" | "warning" | "info";
  readonly word?: RequestWord;
  /** Words that would put it right if the command had them too, such as `--ancestors` or an item's ID. */
  readonly addition?: string;
}

export function refusal(
  code: string,
  message: string,
  rest: Pick<PlanMessage, "help" | "suggestion" | "addition" | "word">,
): PlanMessage {
  return { severity: "error", code, message, ...rest };
}

export interface Plan {
  readonly request: LoadRequest;
  /** The requested item IDs. */
  readonly items: readonly string[];
  /** In the order in which one worker would run them. */
  readonly nodes: readonly PlanNode[];
  /** What lies between two of the nodes and orders them, but does not run: views, shortcuts, omitted loadables. */
  readonly crossed: readonly EstateObject[];
  /** Warnings and information. */
  readonly messages: readonly PlanMessage[];
}

export type Planning =
  | { readonly outcome: "planned"; readonly plan: Plan }
  | { readonly outcome: "refused"; readonly problems: readonly PlanMessage[] };
