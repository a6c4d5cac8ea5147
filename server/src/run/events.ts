import type { NodeProgress } from "./executor";

interface AboutNode {
  /** The logical ID, or a barrier's node ID. */
  readonly table: string;
  readonly node_id: string;
}

/** What happens during a run, in the words of `--events jsonl`. */
export type RunEvent =
  | { readonly event: "run_started"; readonly selected: number; readonly to_load: number }
  | (AboutNode & { readonly event: "table_started"; readonly strategy: string })
  | (AboutNode & NodeProgress)
  | (AboutNode & {
      readonly event: "table_done";
      readonly status: "succeeded" | "succeeded_with_rejects" | "skipped";
      readonly rows: number;
      readonly elapsed_ms: number;
      readonly position?: string;
      readonly changes?: readonly string[];
    })
  | (AboutNode & {
      readonly event: "table_failed";
      readonly reason: string;
      readonly retryable: boolean;
      readonly elapsed_ms: number;
    })
  | (AboutNode & {
      readonly event: "table_not_started";
      readonly status: "blocked" | "pending";
      readonly reason: string;
    })
  | {
      readonly event: "run_finished";
      readonly status: string;
      readonly loaded: number;
      readonly failed: number;
      readonly not_started: number;
      readonly rows: number;
      readonly elapsed_ms: number;
      readonly exit_code: number;
    };

export type StampedEvent = RunEvent & { readonly schema_version: 0; readonly run_id: string; readonly at: string };
