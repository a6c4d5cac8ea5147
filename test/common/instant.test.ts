import fc from "fast-check";
import { describe, expect, it } from "vitest";
import {
  instantFromMicroseconds,
  isoText,
  microsecondsOf,
  parseDuration,
  parseInstant,
} from "../../server/src/common/instant";

describe("an instant", () => {
  it("keeps every microsecond through its ISO text", () => {
    fc.assert(
      fc.property(fc.integer({ min: -2e15, max: 8e15 }), (microseconds) => {
        const parsed = parseInstant(isoText(instantFromMicroseconds(microseconds)));
        expect(parsed && microsecondsOf(parsed.instant)).toBe(microseconds);
      }),
    );
  });

  it.each([
    ["2026-03-01T10:00:00+02:00", "2026-03-01 08:00:00.000000", true],
    ["2026-03-01 10:00:00,5z", "2026-03-01 10:00:00.500000", true],
    ["2026-03-01", "2026-03-01 00:00:00.000000", false],
  ])("reads %s", (text, instant, zoned) => {
    expect(parseInstant(text)).toEqual({ instant, zoned });
  });

  it.each(["2026-02-30T00:00Z", "2026-03-01T25:00Z", "yesterday"])("refuses %s", (text) => {
    expect(parseInstant(text)).toBeUndefined();
  });
});

it.each([
  ["90s", 9e7],
  ["1d12h", 1296e8],
  ["1 minute", 6e7],
  ["1 day 12 hours", 1296e8],
  ["1 month", undefined],
  ["1M", undefined],
  ["12", undefined],
  ["9999999d", undefined],
])("reads the duration %s", (text, microseconds) => {
  expect(parseDuration(text)).toBe(microseconds);
});
