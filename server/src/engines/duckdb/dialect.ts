import type { Dialect } from "../../load/dialect";
import { quoteName, quoteText } from "../../sources/duckdb-text";
import { conversion } from "./conversion";

/** DuckDB calls one month equal to thirty days. */
const comparable = (value: string, type: string): string =>
  type.includes("INTERVAL") ? `cast(${value} as VARCHAR)` : value;

export const DUCKDB: Dialect = {
  name: "duckdb",
  types: { instant: "TIMESTAMP", identity: "BIGINT", text: "VARCHAR", unknown: '"NULL"' },
  quote: quoteName,
  text: quoteText,
  instant: (value) => `timestamp '${value}'`,
  asText: (value) => `cast(${value} as VARCHAR)`,
  isBlank: (value, type) =>
    // Only text that sorts before `!` can start with white space, and the comparison is far cheaper than the pattern.
    type === "VARCHAR"
      ? `(${value} is null or (${value} < '!' and regexp_full_match(${value}, '\\s*')))`
      : `${value} is null`,
  differs: (left, right, type) => `${comparable(left, type)} is distinct from ${comparable(right, type)}`,
  ordering: (value, type) => `${comparable(value, type)} nulls first`,
  conversion,
  fingerprint: (values) => `hash(${values.join(", ")})`,
  first: (count, query) => `${query} limit ${count}`,
};
