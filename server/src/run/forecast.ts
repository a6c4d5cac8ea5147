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
  if (!hasHistory) return undefined;
  const durations = expectedDurations(plan, estate);
  const frontier = new Frontier(plan, limits, durations);
  const running = new TinyQueue<{ position: number; endsAt: number }>([], (left, right) => left.endsAt - right.endsAt);
  let clock = 0;
  for (;;) {
    for (let position = frontier.take(); position !== undefined; position = frontier.take()) {
      running.push({ position, endsAt: clock + (durations[position] ?? 0) });
    }
    const next = running.pop();
    if (!next) return clock;
    clock = next.endsAt;
    frontier.release(next.position);
    frontier.pass(next.position);
  }
}
