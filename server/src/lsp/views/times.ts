import { type Instant, microsecondsOf } from "../../common/instant";

/** An instant as the views want it, which only place it on a screen. */
export function screenTime(instant: Instant): number;
export function screenTime(instant: Instant | null | undefined): number | null;
export function screenTime(instant: Instant | null | undefined): number | null {
  return instant ? microsecondsOf(instant) / 1000 : null;
}
