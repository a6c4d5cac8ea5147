// Finds a DuckDB type wide enough for two types' values. A number never widens to text, nor an exact number to a float
// that would round it.

/** Narrowest first. Each type holds every value of those before it, except that TIMESTAMP_NS covers fewer years. */
const LADDERS = [
  ["TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT"],
  ["UTINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT"],
  ["TINYINT", "SMALLINT", "FLOAT", "DOUBLE"],
  ["INTEGER", "DOUBLE"],
  ["DATE", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP", "TIMESTAMP_NS"],
  ["TIME", "TIME_NS"],
];

const INTEGER_DIGITS: Readonly<Record<string, number>> = {
  TINYINT: 3,
  UTINYINT: 3,
  SMALLINT: 5,
  INTEGER: 10,
  BIGINT: 19,
};
const WIDEST_DECIMAL = 38;

function digitsOf(type: string): { whole: number; scale: number } | undefined {
  const [, precision = INTEGER_DIGITS[type], scale = 0] = /^DECIMAL\((\d+),\s*(\d+)\)$/.exec(type) ?? [];
  return precision === undefined ? undefined : { whole: Number(precision) - Number(scale), scale: Number(scale) };
}

/** The type to widen `held` to. Undefined if `held` is already wide enough, or if no type holds both. */
export function widened(held: string, arriving: string): string | undefined {
  if (held.endsWith("[]") && arriving.endsWith("[]")) {
    return widened(held.slice(0, -2), arriving.slice(0, -2))?.concat("[]");
  }
  const ladder = LADDERS.find((types) => types.includes(held) && types.includes(arriving));
  if (ladder) return ladder.indexOf(arriving) > ladder.indexOf(held) ? arriving : undefined;

  const [have, need] = [digitsOf(held), digitsOf(arriving)];
  if (!have || !need) return undefined;
  const scale = Math.max(have.scale, need.scale);
  // At the 38-digit limit, whole digits give way to the scale. An inferred precision is mostly spare room, and the
  // caller checks that the values still fit.
  const precision = Math.min(Math.max(have.whole, need.whole) + scale, WIDEST_DECIMAL);
  return precision === have.whole + have.scale && scale === have.scale ? undefined : `DECIMAL(${precision},${scale})`;
}
