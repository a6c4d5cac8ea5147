import type { Problem } from "../common/problem";
import type { BarrierKind, EstateObject, LoadKind, ShortcutAddress } from "../estate/estate";
import type { ItemKey } from "../estate/identity";
import type { LoadRequest, RequestWord } from "./request";

interface NodeBase {
  /** Such as `load:Warehouse/Ops/Flight.Delay`. */
  readonly id: string;
  readonly target: ItemKey;
  /** The indexes in `Plan.nodes` of the nodes that it waits for. Each is before its own. */
  readonly upstream: readonly number[];
}

/** Fills one object. */
export interface LoadNode extends NodeBase {
  readonly role: "load";
  readonly kind: LoadKind;
  readonly subject: EstateObject;
  readonly reason: "selected" | "ancestor" | "descendant";
}

/** Waits until one engine can see what another has written. */
export interface BarrierNode extends NodeBase {
  readonly role: "barrier";
  readonly kind: BarrierKind;
  /** The table whose commit a publication waits for. A refresh has none. */
  readonly publishes: EstateObject | null;
  readonly crossings: readonly Crossing[];
}

/** What is read across a barrier, and the shortcut that it is read through, if any. */
export interface Crossing {
  readonly producer: EstateObject;
  readonly through: ShortcutAddress | null;
}

/** Code that treats the roles differently switches on `role`, so that the compiler finds it when one is added. */
export type PlanNode = LoadNode | BarrierNode;

export function isLoad(node: PlanNode): node is LoadNode {
  return node.role === "load";
}

/** The objects that the nodes load. */
export function subjectsOf(nodes: readonly PlanNode[]): EstateObject[] {
  return nodes.filter(isLoad).map(({ subject }) => subject);
}

/** What a user calls the node: a load goes by its object's logical ID. */
export function nameOfNode(node: PlanNode): string {
  switch (node.role) {
    case "load":
      return node.subject.id;
    case "barrier":
      return node.id;
  }
}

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
