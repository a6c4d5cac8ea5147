import { type Instant, instantFromMicroseconds } from "../common/instant";

let last = 0;

/** The wall clock, made strictly increasing within a process so that two events never share an instant. */
export function now(): Instant {
  last = Math.max(Date.now() * 1000, last + 1);
  return instantFromMicroseconds(last);
}
