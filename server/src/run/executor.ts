// The interface between the runner and an engine.
import type { Instant } from "../common/instant";
import type { Problem } from "../common/problem";
import type { Plan, PlanNode } from "../plan/plan";

export interface RowCounts {
  readonly read: number;
  readonly inserted: number;
  readonly updated: number;
  readonly deleted: number;
  readonly rejected: number;
}

export const NO_ROWS: RowCounts = { read: 0, inserted: 0, updated: 0, deleted: 0, rejected: 0 };

/** The result of a node that ran. If the node cannot finish, `execute` throws instead. */
export interface NodeResult {
  /** `refused`: a gate stopped the load before it wrote. `skipped`: the table is static and already loaded. */
  readonly outcome: "succeeded" | "succeeded_with_rejects" | "refused" | "failed" | "skipped";
  readonly counts: RowCounts;
  /** Why it was refused or failed, or what was rejected. */
  readonly problem?: Problem;
  /** The object's new bookmark, after a clean load. */
  readonly bookmark?: Instant;
  /** The source position that the load reached, as a user would write it. */
  readonly position?: string;
  /** Changes to the table's columns, and any other notes for the user. */
  readonly notes?: readonly Problem[];
  /** Fields for the node in the JSON report, such as `after_load`. A model's `rows` replaces the counts. */
  readonly details?: Readonly<Record<string, unknown>>;
}

export type NodeProgress =
  | { readonly event: "table_progress"; readonly unit: string; readonly count: number; readonly rows: number }
  | { readonly event: "table_committing"; readonly rows: number }
  | { readonly event: "rate_limited"; readonly connection: string; readonly rate: string; readonly wait_ms: number };

export interface NodeContext {
  readonly plan: Plan;
  /** The workflow ID. */
  readonly runId: string;
  /** When the run started. For a resumed run, when the original run started. */
  readonly effectiveAt: Instant;
  /** Aborted when the user stops the run. The work under way must stop too. */
  readonly signal: AbortSignal;
  /** What an upstream node of this run returned, by its index in the plan. */
  resultOf(nodeIndex: number): NodeResult | undefined;
  report(progress: NodeProgress): void;
}

export interface Executor {
  /** Node ID -> why that node cannot run. Dry runs call this too, and it must not connect for them. */
  invalidNodes?(plan: Plan, dryRun: boolean): Promise<ReadonlyMap<string, Problem>>;
  /** How the node writes, such as `merge`, where the executor knows. */
  strategyOf?(node: PlanNode): string | undefined;
  /** Throws a `HeddleError` for a failure that it understands. */
  execute(node: PlanNode, context: NodeContext): Promise<NodeResult>;
}
