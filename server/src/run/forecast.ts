import TinyQueue from "tinyqueue";
import type { Estate } from "../estate/estate";
import { isLoad, type Plan } from "../plan/plan";
import { type Capacity, Frontier } from "./frontier";
import { expectedDurations } from "./priority";

/** Estimates a run's duration by simulating the real scheduler on recorded durations. Undefined if there are none. */
export function expectedMilliseconds(plan: Plan, estate: Estate, capacity: Capacity): number | undefined {
  const hasHistory = plan.nodes.some(
    (node) => isLoad(node) && estate.statuses[node.subject.index]?.durationMilliseconds != null,
  );
  return hasHistory ? finishTime(plan, capacity, expectedDurations(plan, estate)) : undefined;
}

/** Simulates a run and returns when it ends. Priorities come from `expected`, while nodes take the `actual` times. */
export function finishTime(plan: Plan, capacity: Capacity, expected: readonly number[], actual = expected): number {
  const frontier = new Frontier(plan, capacity, expected);
  const running = new TinyQueue<{ nodeIndex: number; endsAt: number }>([], (left, right) => left.endsAt - right.endsAt);
  let clock = 0;
  for (;;) {
    for (let nodeIndex = frontier.take(); nodeIndex !== undefined; nodeIndex = frontier.take()) {
      running.push({ nodeIndex, endsAt: clock + (actual[nodeIndex] ?? 0) });
    }
    const next = running.pop();
    if (!next) return clock;
    clock = next.endsAt;
    frontier.release(next.nodeIndex);
    frontier.pass(next.nodeIndex);
  }
}
