import type { Column } from "../../estate/definition";
import type { RowSet } from "../../ports/session";
import { quoteName } from "../../sql/duckdb";
import type { Connection } from "./connection";

/** With fewer rows, the usual duplicate check costs less than finding the key's range first. */
const MANY_ROWS = 50_000;
const MOST_BITS_A_ROW = 32n;
/** DuckDB's own limit for `bitstring_agg`. */
const MOST_BITS = 1_000_000_000n;

/**
 * A query that counts duplicate keys with a bitmap, which is many times faster than a hash table. It suits dense
 * integer keys, such as those from a sequence, which most large tables have. Undefined for any other key.
 */
export async function denseRepeatsQuery(
  connection: Connection,
  { from, count }: RowSet,
  key: Column,
): Promise<string | undefined> {
  if (!/^U?(INTEGER|BIGINT)$/.test(key.type) || (count ?? MANY_ROWS) < MANY_ROWS) return undefined;
  const name = quoteName(key.name);
  const [[least, most, filled] = []] = await connection.rows(
    `select min(${name}), max(${name}), count(${name}) from ${from}`,
  );
  if (!least || !most || !filled) return undefined;
  const bits = BigInt(most) - BigInt(least) + 1n;
  if (bits > MOST_BITS_A_ROW * BigInt(filled) || bits >= MOST_BITS) return undefined;
  const range = `cast('${least}' as ${key.type}), cast('${most}' as ${key.type})`;
  return `select ${filled} - bit_count(bitstring_agg(${name}, ${range})) from ${from}`;
}
