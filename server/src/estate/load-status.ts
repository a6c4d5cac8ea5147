// How an object last loaded.
import type { Instant } from "../common/instant";

export type LoadResult = "Pending" | "Skipped" | "Succeeded" | "Rejected" | "Failed" | "Error" | "Blocked";

/** Whether the load left the object's rows current as of its end. */
export function isEstablished(result: LoadResult | undefined): boolean {
  return result === "Succeeded" || result === "Rejected" || result === "Skipped";
}

/** Whether the load itself failed, which a blocked one did not. */
export function hasFailed(result: LoadResult | undefined): boolean {
  return result === "Failed" || result === "Error";
}

export interface Times {
  readonly startedAt: Instant | null;
  readonly completedAt: Instant | null;
  readonly durationMilliseconds: number | null;
}

export interface LoadStatus extends Times {
  readonly workflowId: string | null;
  readonly result: LoadResult;
}
