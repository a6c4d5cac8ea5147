import type { ColumnMetadata } from "tedious/lib/token/colmetadata-token-parser";
import type { Column } from "../../estate/definition";

export interface TdsColumn extends Column {
  readonly nullable: boolean;
}

const UNLIMITED = 0xffff;

/** Nullable types share one wire type, and differ by their width in bytes. */
const BY_WIDTH: Readonly<Record<string, Readonly<Record<number, string>>>> = {
  intn: { 1: "tinyint", 2: "smallint", 4: "int", 8: "bigint" },
  floatn: { 4: "real", 8: "float" },
  moneyn: { 4: "smallmoney", 8: "money" },
  datetimen: { 4: "smalldatetime", 8: "datetime" },
  bitn: { 1: "bit" },
};

function typeOf({ type, dataLength = 0, precision, scale, udtInfo }: ColumnMetadata): string {
  const name = type.name.toLowerCase();
  if (/^n?(var)?(char|binary)$/.test(name)) {
    return `${name}(${dataLength === UNLIMITED ? "max" : dataLength / (name.startsWith("n") ? 2 : 1)})`;
  }
  if (/^(decimal|numeric)/.test(name)) return `decimal(${precision},${scale})`;
  if (/^(time|datetime2|datetimeoffset)$/.test(name)) return `${name}(${scale})`;
  return BY_WIDTH[name]?.[dataLength] ?? udtInfo?.typeName ?? (name === "variant" ? "sql_variant" : name);
}

/** A result's column, with its type as `create table` would spell it. */
export function columnOf(metadata: ColumnMetadata): TdsColumn {
  return { name: metadata.colName, type: typeOf(metadata), nullable: (metadata.flags & 1) === 1 };
}
