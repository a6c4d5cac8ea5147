// The type maps: which column holds a declared type, a query's type or a DuckDB type, on each platform.
import { HeddleError } from "../../common/problem";
import { FABRIC_WAREHOUSE, type Platform } from "../../network/tds/platform";
import { duckDbTypeOf, parseType } from "../../network/tds/types";
import { FINE_TIMESTAMP } from "../../sql/duckdb";

/** Standard spellings, and those of a Schema that was written for another engine. */
const SYNONYMS: Readonly<Record<string, string>> = {
  integer: "int",
  numeric: "decimal",
  dec: "decimal",
  boolean: "bit",
  double: "float",
  "double precision": "float",
  uuid: "uniqueidentifier",
  character: "char",
  "character varying": "varchar",
  blob: "varbinary",
  // In T-SQL, `timestamp` means `rowversion`, which no load can fill.
  timestamp: "datetime2(6)",
};

const DECLARED = /^\s*\[?([a-z][a-z\d ]*?)\]?\s*(?:\(\s*(max|\d+)\s*(?:,\s*(\d+)\s*)?\))?\s*$/;
const LONGEST: Readonly<Record<string, number>> = { nchar: 4000, nvarchar: 4000 };

function spelled(
  name: string,
  size: string | undefined,
  scale: string | undefined,
  platform: Platform,
): string | undefined {
  const within = (least: number, most: number): boolean => Number(size) >= least && Number(size) <= most;
  if (name === "decimal") {
    return size === undefined || (within(1, 38) && Number(scale ?? 0) <= Number(size))
      ? `decimal(${Number(size ?? 18)},${Number(scale ?? 0)})`
      : undefined;
  }
  if (scale !== undefined) return undefined;
  if (/^(time|datetime2|datetimeoffset)$/.test(name)) {
    if (size === undefined) return `${name}(${platform === FABRIC_WAREHOUSE ? 6 : 7})`;
    return within(0, 7) ? `${name}(${Number(size)})` : undefined;
  }
  if (name === "float" && size !== undefined) return within(1, 24) ? "real" : within(25, 53) ? "float" : undefined;
  // With no length, T-SQL would make room for one character.
  if (size === undefined && /^(string|text|n?varchar)$/.test(name)) return platform.textType("max");
  if (/^n?(var)?(char|binary)$/.test(name) && parseType(name).family !== "other") {
    if (size === undefined) return name === "varbinary" ? "varbinary(max)" : `${name}(1)`;
    if (size === "max") return name.includes("var") ? `${name}(max)` : undefined;
    return within(1, LONGEST[name] ?? 8000) ? `${name}(${Number(size)})` : undefined;
  }
  return size === undefined && parseType(name).family !== "other" ? name : undefined;
}

/** A Schema's type as the server will report it. An unknown type is refused, so that it never reaches SQL. */
export function declaredType(declared: string, platform: Platform): string {
  const [, written = "", size, scale] = DECLARED.exec(declared.toLowerCase()) ?? [];
  const synonym = (Object.hasOwn(SYNONYMS, written) && SYNONYMS[written]) || written;
  const type =
    synonym.includes("(") && size === undefined ? synonym : spelled(parseType(synonym).name, size, scale, platform);
  if (type) return storedType(type, platform);
  throw new HeddleError({
    code: "unknown_type",
    message: `${declared} is not a type that Heddle can load on ${platform.name}.`,
    help: "Use one such as int, decimal(18,2), nvarchar(100), date or datetime2(6).",
  });
}

/** Replacements for the types that Fabric does not allow in a column. */
const ON_FABRIC: Readonly<Record<string, string>> = {
  tinyint: "smallint",
  smallmoney: "decimal(10,4)",
  money: "decimal(19,4)",
  smalldatetime: "datetime2(0)",
  datetime: "datetime2(3)",
};

/** A UTF-16 unit takes up to three bytes in UTF-8. */
const UTF8_BYTES_A_UNIT = 3;

/** The column type that stores a type's values. Types that cannot be compared, such as `xml`, are replaced. */
export function storedType(type: string, platform: Platform): string {
  const { name, size } = parseType(type);
  if (/^(n?text|xml)$/.test(name)) return platform.textType("max");
  if (name === "image") return "varbinary(max)";
  if (platform !== FABRIC_WAREHOUSE) return type;
  if (name === "nchar" || name === "nvarchar") return platform.textType(size * UTF8_BYTES_A_UNIT);
  if (name === "binary") return `varbinary(${size})`;
  if (name === "datetime2" || name === "datetimeoffset") return `datetime2(${Math.min(size, 6)})`;
  return name === "time" ? `time(${Math.min(size, 6)})` : (ON_FABRIC[name] ?? type);
}

/** The T-SQL type for each DuckDB type. It holds every value that is within its own range, with no rounding. */
const COUNTERPARTS: Readonly<Record<string, string>> = {
  BOOLEAN: "bit",
  UTINYINT: "tinyint",
  TINYINT: "smallint",
  SMALLINT: "smallint",
  USMALLINT: "int",
  INTEGER: "int",
  UINTEGER: "bigint",
  BIGINT: "bigint",
  UBIGINT: "decimal(20,0)",
  HUGEINT: "decimal(38,0)",
  FLOAT: "real",
  DOUBLE: "float",
  DATE: "date",
  TIME: "time(6)",
  TIMESTAMP_S: "datetime2(0)",
  TIMESTAMP_MS: "datetime2(3)",
  TIMESTAMP: "datetime2(6)",
  "TIMESTAMP WITH TIME ZONE": "datetimeoffset(6)",
  [FINE_TIMESTAMP]: "datetime2(7)",
  UUID: "uniqueidentifier",
  BLOB: "varbinary(max)",
};

/** These T-SQL types hold two fewer fractional digits than DuckDB's, so each value is checked. */
const NEAREST: Readonly<Record<string, string>> = { TIMESTAMP_NS: "datetime2(7)", TIME_NS: "time(7)" };

/** The type to which a DuckDB type's text can simply be cast, if there is one. */
export function counterpartOf(duckDbType: string, platform: Platform): string | undefined {
  const isDecimal = /^DECIMAL\([\d, ]+\)$/.test(duckDbType);
  const type = isDecimal ? duckDbType.toLowerCase().replace(" ", "") : COUNTERPARTS[duckDbType];
  return type && storedType(type, platform);
}

/** The column type for a source's DuckDB type. Text has no length limit, and a type that T-SQL lacks becomes text. */
export function columnTypeOf(duckDbType: string, platform: Platform): string {
  return counterpartOf(duckDbType, platform) ?? storedType(NEAREST[duckDbType] ?? "ntext", platform);
}

/** The DuckDB type in which a column's values are prepared. Times with a zone must compare as instants there. */
export function scratchTypeOf(type: string): string {
  const { name, size } = parseType(type);
  if (name === "datetime2" && size > 6) return FINE_TIMESTAMP;
  return name === "datetimeoffset" && size <= 6 ? "TIMESTAMP WITH TIME ZONE" : duckDbTypeOf(type);
}
