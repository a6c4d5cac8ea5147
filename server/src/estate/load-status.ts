// How an object last loaded.
import type { Instant } from "../common/instant";

export type LoadResult = "Pending" | "Skipped" | "Succeeded" | "Rejected" | "Failed" | "Error" | "Blocked";

/** Whether the object's rows were current when the load ended. */
export function isEstablished(result: LoadResult | undefined): boolean {
  return result === "Succeeded" || result === "Rejected" || result === "Skipped";
}

/** Whether the load itself failed. A blocked load never ran, so it does not count. */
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
