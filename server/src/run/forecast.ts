import TinyQueue from "tinyqueue";
import type { Estate } from "../estate/estate";
import type { Plan } from "../plan/plan";
import type { LaneLimits } from "../project/estate-settings";
import { Frontier } from "./frontier";
import { expectedDurations } from "./priority";

/** How long a run should take: the real scheduler, played through on recorded durations. Undefined with none. */
export function expectedMilliseconds(plan: Plan, estate: Estate, limits: LaneLimits): number | undefined {
  const hasHistory = plan.nodes.some(
    ({ subject }) => subject && estate.statuses[subject.index]?.durationMilliseconds != null,
  );
  return hasHistory ? finishTime(plan, limits, expectedDurations(plan, estate)) : undefined;
}

/** When the last node would end, if the scheduler expects some durations and the nodes take the actual ones. */
export function finishTime(plan: Plan, limits: LaneLimits, expected: readonly number[], actual = expected): number {
  const frontier = new Frontier(plan, limits, expected);
  const running = new TinyQueue<{ position: number; endsAt: number }>([], (left, right) => left.endsAt - right.endsAt);
  let clock = 0;
  for (;;) {
    for (let position = frontier.take(); position !== undefined; position = frontier.take()) {
      running.push({ position, endsAt: clock + (actual[position] ?? 0) });
    }
    const next = running.pop();
    if (!next) return clock;
    clock = next.endsAt;
    frontier.release(next.position);
    frontier.pass(next.position);
  }
}
