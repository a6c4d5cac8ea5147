// T-SQL's types, always spelled as a result's columns are: `nvarchar(max)`, `decimal(9,2)`, `datetime2(6)`.

const FAMILIES = {
  text: ["char", "varchar", "nchar", "nvarchar", "text", "ntext", "xml"],
  binary: ["binary", "varbinary", "image"],
  bit: ["bit"],
  exact: ["tinyint", "smallint", "int", "bigint", "decimal", "smallmoney", "money"],
  float: ["real", "float"],
  date: ["date", "smalldatetime", "datetime", "datetime2", "datetimeoffset"],
  time: ["time"],
  uuid: ["uniqueidentifier"],
};

export type Family = keyof typeof FAMILIES | "other";

const FAMILY_OF = new Map(
  Object.entries(FAMILIES).flatMap(([family, names]) => names.map((name) => [name, family as Family])),
);

export interface SqlType {
  readonly name: string;
  readonly family: Family;
  /** A length, a decimal's precision or a time's fractional digits. Infinity for `max`, or for a type with no size. */
  readonly size: number;
  /** The digits after an exact number's point. */
  readonly scale: number;
}

export function parseType(type: string): SqlType {
  const [name = "", size, scale] = type.split(/[(,)]/);
  return {
    name,
    family: FAMILY_OF.get(name) ?? "other",
    size: size && size !== "max" ? Number(size) : Infinity,
    scale: name.endsWith("money") ? 4 : Number(scale ?? 0),
  };
}

const DUCKDB_TYPES: Readonly<Record<string, string>> = {
  bit: "BOOLEAN",
  tinyint: "UTINYINT",
  smallint: "SMALLINT",
  int: "INTEGER",
  bigint: "BIGINT",
  smallmoney: "DECIMAL(10,4)",
  money: "DECIMAL(19,4)",
  real: "FLOAT",
  float: "DOUBLE",
  date: "DATE",
  smalldatetime: "TIMESTAMP",
  datetime: "TIMESTAMP",
  uniqueidentifier: "UUID",
};

/** The DuckDB type that holds a T-SQL type's values. */
export function duckDbTypeOf(type: string): string {
  const { name, family, size, scale } = parseType(type);
  if (name === "decimal") return `DECIMAL(${size},${scale})`;
  if (name === "datetime2") return size > 6 ? "TIMESTAMP_NS" : "TIMESTAMP";
  if (name === "time") return size > 6 ? "TIME_NS" : "TIME";
  // DuckDB keeps an instant, but not the offset that it was written with.
  if (name === "datetimeoffset") return "VARCHAR";
  return family === "binary" ? "BLOB" : (DUCKDB_TYPES[name] ?? "VARCHAR");
}
