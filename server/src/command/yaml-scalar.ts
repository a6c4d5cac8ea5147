// A command inside a YAML string is quoted twice: for its shell, then for YAML.
import type { Scalar } from "yaml";
import type { Span } from "../common/problem";

/** By the scalar's style, matches the source text of one character of the value, such as `''` or `\u00e9`. */
const UNITS: Partial<Record<Scalar.Type, RegExp>> = {
  QUOTE_SINGLE: /''|\S/gu,
  QUOTE_DOUBLE: /\\(?:x..|u....|U........|.)|\S/gsu,
};
const ESCAPED_SPACE = /^\\(?:[\stnvfr_LP]|(?:x|u00)(?:0[9a-d]|[2a]0)$)/;

/**
 * Maps a span in a scalar's value to a span in the YAML source.
 * YAML folds and strips only white space, so the other characters come in the same order in both.
 */
export function spansInSource(scalar: Scalar<string>, source: string): (span: Span) => Span {
  const [from, to] = scalar.range ?? [0, 0];
  const isQuoted = scalar.type?.startsWith("QUOTE") ?? false;
  const first = scalar.type?.startsWith("BLOCK") ? source.indexOf("\n", from) + 1 : from + Number(isQuoted);
  const body = source.slice(first, to - Number(isQuoted));
  const units = [...body.matchAll(UNITS[scalar.type ?? "PLAIN"] ?? /\S/gu)].filter(
    ([unit]) => !ESCAPED_SPACE.test(unit),
  );

  const starts: number[] = [];
  const ends: number[] = [];
  let next = 0;
  let end = first;
  for (const character of scalar.value) {
    const unit = /\s/.test(character) ? undefined : units[next++];
    const start = unit ? first + unit.index : end;
    end = unit ? start + unit[0].length : Math.min(end + 1, first + body.length);
    for (let half = 0; half < character.length; half++) {
      starts.push(start);
      ends.push(end);
    }
  }
  return (span) => ({
    start: starts[span.start] ?? end,
    end: Math.max(ends[span.end - 1] ?? end, starts[span.start] ?? end),
  });
}

/** Text as it must be written inside a scalar, or undefined where the scalar's style cannot hold it. */
export function inScalar(scalar: Scalar, isInFlow: boolean, text: string): string | undefined {
  if (scalar.type === "QUOTE_SINGLE") return text.replaceAll("'", "''");
  if (scalar.type === "QUOTE_DOUBLE") return JSON.stringify(text).slice(1, -1);
  const breaksPlain = isInFlow ? /:(?!\S)| #|[[\]{},]/ : /:(?!\S)| #/;
  return scalar.type === "PLAIN" && breaksPlain.test(text) ? undefined : text;
}
