import { type Instant, microsecondsOf } from "../../common/instant";

/** An instant in milliseconds since 1970, which is precise enough for display. */
export function screenTime(instant: Instant): number;
export function screenTime(instant: Instant | null | undefined): number | null;
export function screenTime(instant: Instant | null | undefined): number | null {
  return instant ? microsecondsOf(instant) / 1000 : null;
}
