// Cursor values stay as the text that the source or the user wrote. Numbers and times are compared exactly, as BigInts.

import { parseInstant } from "../common/instant";
import { compareText } from "../common/text";
import type { Cursor } from "./source";

/** A `code` is fixed-width text, such as a ULID, and is compared alphabetically. */
export type CursorKind = "number" | "time" | "code";

/** As many decimal places as a DECIMAL can have. */
const PLACES = 38;
const NUMBER = /^([+-]?)(\d+)(?:\.(\d{0,38}))?(?:e([+-]?\d{1,2}))?$/i;
const NANOSECONDS = 1_000_000_000n;

export function kindOf(value: string): CursorKind {
  if (NUMBER.test(value)) return "number";
  return parseInstant(value) ? "time" : "code";
}

function unitsOf(number: string): bigint {
  const [, sign, whole, fraction = "", exponent = "0"] = NUMBER.exec(number) ?? [];
  const shift = PLACES - fraction.length + Number(exponent);
  const digits = BigInt(`${sign}${whole}${fraction}`);
  return shift < 0 ? digits / 10n ** BigInt(-shift) : digits * 10n ** BigInt(shift);
}

function numberText(units: bigint): string {
  const digits = String(units < 0n ? -units : units).padStart(PLACES + 1, "0");
  return `${units < 0n ? "-" : ""}${digits.slice(0, -PLACES)}${`.${digits.slice(-PLACES)}`.replace(/\.?0*$/, "")}`;
}

/** Nanoseconds since 1970. A time with no zone is read as UTC. */
export function nanosecondsOf(time: string): bigint {
  const seconds = Date.parse(`${parseInstant(time)?.instant.slice(0, 19).replace(" ", "T")}Z`) / 1000;
  const fraction = /[.,](\d{1,9})/.exec(time)?.[1] ?? "";
  return BigInt(seconds) * NANOSECONDS + BigInt(fraction.padEnd(9, "0"));
}

const EARLIEST = nanosecondsOf("0001-01-01");

/** `2026-03-01T08:00:00.5`, in UTC, with at most `places` decimal places. */
function timeText(nanoseconds: bigint, places = 9): string {
  const sinceYear1 = nanoseconds < EARLIEST ? 0n : nanoseconds - EARLIEST;
  const whole = new Date(Number((sinceYear1 / NANOSECONDS + EARLIEST / NANOSECONDS) * 1000n)).toISOString();
  const fraction = String(sinceYear1 % NANOSECONDS).padStart(9, "0");
  return whole.slice(0, 19) + `.${fraction.slice(0, places)}`.replace(/\.?0*$/, "");
}

/** Converts a time to UTC, written with no zone and rounded down to `places` decimal places. */
export function utcText(time: string, places: number): string {
  return timeText(nanosecondsOf(time), places);
}

export function compareCursors(kind: CursorKind, left: string, right: string): number {
  if (kind === "code") return compareText(left, right);
  const measure = kind === "time" ? nanosecondsOf : unitsOf;
  return Math.sign(Number(measure(left) - measure(right)));
}

/**
 * Subtracts a lookback from a cursor value. A source will read the result, so it keeps the value's format as far as
 * possible: `2026-03-02` less one day is `2026-03-01`.
 */
export function lookBack(value: string, lookback: NonNullable<Cursor["lookback"]>): string {
  if ("amount" in lookback) return numberText(unitsOf(value) - unitsOf(lookback.amount));
  const earlier = timeText(nanosecondsOf(value) - BigInt(lookback.microseconds) * 1000n);
  if (!value.includes(":")) return earlier.slice(0, 10);
  if (parseInstant(value)?.zoned) return `${earlier}Z`;
  return value.includes(" ") ? earlier.replace("T", " ") : earlier;
}
