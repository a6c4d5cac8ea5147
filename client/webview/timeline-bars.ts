import type { RunDetail, RunStep } from "../../server/src/protocol/runs";

/** With more bars than this, the page is slow to draw and too long to read. */
const MOST_BARS = 500;

/** In milliseconds from the start of the run. A step that never started has no start. */
export interface Bar {
  readonly step: RunStep;
  readonly start: number | null;
  readonly length: number;
}

/** The steps in order of start time. A large run keeps only its failures, critical path and longest steps. */
export function barsOf(run: RunDetail, now: number): { bars: Bar[]; span: number; leftOut: number } {
  const lastSeen = run.steps.reduce(
    (last, step) => Math.max(last, step.finishedAt ?? step.startedAt ?? 0),
    run.startedAt,
  );
  const end = run.finishedAt ?? (run.status === "running" ? Math.max(now, lastSeen) : lastSeen);
  const all = run.steps.map((step): Bar => {
    if (step.startedAt === null) return { step, start: null, length: 0 };
    return { step, start: step.startedAt - run.startedAt, length: (step.finishedAt ?? end) - step.startedAt };
  });
  const weight = ({ step }: Bar): number => (step.status === "failed" ? 2 : step.critical ? 1 : 0);
  const kept = all
    .toSorted((left, right) => weight(right) - weight(left) || right.length - left.length)
    .slice(0, MOST_BARS);
  const never = Number.MAX_SAFE_INTEGER;
  return {
    bars: kept.sort((left, right) => (left.start ?? never) - (right.start ?? never)),
    span: Math.max(end - run.startedAt, 1),
    leftOut: all.length - kept.length,
  };
}
