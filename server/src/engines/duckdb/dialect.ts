import { anyOf } from "../../load/sql";
import type { Dialect } from "../../ports/dialect";
import { quoteName, quoteText } from "../../sql/duckdb";
import { conversion, isNested } from "./conversion";

const asText = (value: string): string => `cast(${value} as VARCHAR)`;

/** A query's text keeps any collation that it was given, though its type does not show it. Printing a list drops it. */
function exact(value: string, type: string): string {
  if (type === "VARCHAR") return `(${value} collate "binary")`;
  return isNested(type) && type.includes("VARCHAR") ? asText(value) : value;
}

/** Values differ if any of these do. DuckDB calls one month equal to thirty days, and 1 equal to 1.0 in a variant. */
function aspects(value: string, type: string): string[] {
  if (type === "VARCHAR") return [exact(value, type)];
  return /INTERVAL|VARIANT|VARCHAR/.test(type) ? [value, asText(value)] : [value];
}

function isBlank(value: string, type: string): string {
  if (type !== "VARCHAR" && (isNested(type) || !type.startsWith("ENUM"))) return `${value} is null`;
  const text = exact(type === "VARCHAR" ? value : asText(value), "VARCHAR");
  // Only text that sorts before `!` can start with white space, and the comparison is far cheaper than the pattern.
  return `(${value} is null or (${text} < '!' and regexp_full_match(${text}, '\\s*')))`;
}

function differs(left: string, right: string, type: string): string {
  const others = aspects(right, type);
  return anyOf(aspects(left, type).map((aspect, at) => `${aspect} is distinct from ${others[at]}`));
}

/** A PIVOT, or a variable that says what to read. */
const SHAPED_BY_DATA = /\bpivot(_wider)?\b|\b(columns|query|query_table|read_\w+)\s*\(\s*getvariable\b/i;

export const DUCKDB: Dialect = {
  types: { instant: "TIMESTAMP", identity: "BIGINT", text: "VARCHAR", unknown: '"NULL"' },
  quote: quoteName,
  text: quoteText,
  instant: (value) => `timestamp '${value}'`,
  asText,
  exact,
  isBlank,
  differs,
  ordering: (value, type) =>
    aspects(value, type)
      .map((aspect) => `${aspect} nulls first`)
      .join(", "),
  shapedByData: (sql) => SHAPED_BY_DATA.test(sql),
  conversion,
  fingerprint: (values) => `hash(${values.join(", ")})`,
  first: (count, query) => `${query} limit ${count}`,
};
