import type { Estate } from "../estate/estate";
import { hasFailed } from "../estate/load-status";
import { isLoad, type Plan } from "../plan/plan";

/** Each node's expected duration, in milliseconds. A node with no recorded duration is given the median. */
export function expectedDurations(plan: Plan, { statuses }: Estate): number[] {
  const recorded = plan.nodes.map((node) => {
    const status = isLoad(node) && statuses[node.subject.index];
    // A failure says little about how long a success takes.
    return status && !hasFailed(status.result) ? status.durationMilliseconds : null;
  });
  const known = recorded.filter((duration) => duration !== null).sort((left, right) => left - right);
  const median = known[known.length >> 1] ?? 1;
  return recorded.map((duration) => Math.max(duration ?? median, 1));
}

/** Each node's critical path: the longest time from its start to the end of the run, with unlimited concurrency. */
export function remainingPaths({ nodes }: Pick<Plan, "nodes">, durations: readonly number[]): number[] {
  const remaining = nodes.map(() => 0);
  for (let nodeIndex = nodes.length - 1; nodeIndex >= 0; nodeIndex--) {
    const path = (remaining[nodeIndex] ?? 0) + (durations[nodeIndex] ?? 1);
    remaining[nodeIndex] = path;
    for (const upstream of nodes[nodeIndex]?.upstream ?? [])
      remaining[upstream] = Math.max(remaining[upstream] ?? 0, path);
  }
  return remaining;
}
