// T-SQL rows on their way to DuckDB.
import type { Column } from "../../estate/definition";
import type { TdsValue } from "../../network/tds/connection";
import { duckDbTypeOf, parseType } from "../../network/tds/types";
import { lineOf, type SpooledColumn, unescaped } from "../spool";

export interface SqlServerColumn extends SpooledColumn {
  /** In T-SQL's spelling. */
  readonly declared: string;
}

export function spooledColumn({ name, type: declared }: Column): SqlServerColumn {
  const type = duckDbTypeOf(declared);
  const decode = (field: string): string => {
    if (type === "VARCHAR") return unescaped(field);
    // No DuckDB type has both the range and the precision of `datetime2(7)`, so it stays text for the table to convert.
    if (type.endsWith("_NS")) return field;
    return parseType(declared).family === "binary" ? `unhex(${field})` : `cast(${field} as ${type})`;
  };
  return { name, type, declared, decode };
}

export function lineOfRow(row: readonly TdsValue[]): Buffer {
  return lineOf(
    row.map((value) =>
      value instanceof Uint8Array ? Buffer.from(value).toString("hex") : value === null ? null : `${value}`,
    ),
  );
}
