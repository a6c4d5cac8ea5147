import type { Column } from "../../estate/definition";
import type { Relation } from "../../load/session";
import { quoteName } from "../../sources/duckdb-text";
import type { Connection } from "./connection";

/** Below this, the usual check costs less than the two statements here. */
const MANY_ROWS = 50_000;
const MOST_BITS_A_ROW = 32n;
/** DuckDB's own limit for `bitstring_agg`. */
const MOST_BITS = 1_000_000_000n;

/**
 * Most large tables are keyed by a whole number from a sequence. Setting one bit for each such key finds a repeat
 * many times faster than a hash table does.
 */
export async function isDenseAndDistinct(
  connection: Connection,
  { from, count }: Relation,
  key: readonly Column[],
): Promise<boolean> {
  const [column, another] = key;
  if (!column || another || !/^U?(INTEGER|BIGINT)$/.test(column.type) || (count ?? MANY_ROWS) < MANY_ROWS) return false;
  const name = quoteName(column.name);
  const [[least, most, filled] = []] = await connection.rows(
    `select min(${name}), max(${name}), count(${name}) from ${from}`,
  );
  if (!least || !most || !filled) return false;
  const bits = BigInt(most) - BigInt(least) + 1n;
  if (bits > MOST_BITS_A_ROW * BigInt(filled) || bits >= MOST_BITS) return false;
  const range = `cast('${least}' as ${column.type}), cast('${most}' as ${column.type})`;
  const [[distinct] = []] = await connection.rows(`select bit_count(bitstring_agg(${name}, ${range})) from ${from}`);
  return distinct === filled;
}
