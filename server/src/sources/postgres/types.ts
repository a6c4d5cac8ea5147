// The DuckDB type of each PostgreSQL type, and how the server's text for a value becomes that value.
import type { FieldDef } from "pg";
import { quoteText } from "../../sql/duckdb";
import type { ReadContext } from "../source";
import { type SpooledColumn, unescaped } from "../spool";
import type { Postgres } from "./connection";

export interface PostgresColumn extends SpooledColumn {
  /** The `pg_type` name of the column's base type, if that is built into PostgreSQL. */
  readonly builtIn: string;
}

/** Undefined at build, when there may be no table yet. */
export type HoldsAsText = ReadContext["holdsAsText"] | undefined;

interface Reading {
  readonly type: string;
  /** Whether the type's text may contain a backslash or a control character, which COPY escapes. */
  readonly escaped?: boolean;
  /** Left out where DuckDB reads the text as it is. */
  respell?(text: string): string;
}

const TEXT: Reading = { type: "VARCHAR", escaped: true };
const JSON_TEXT: Reading = { type: "JSON", escaped: true };

/** Moves PostgreSQL's trailing `BC` to just after the date. At the end, DuckDB would ignore it as a time zone. */
function withEra(text: string): string {
  return `case when suffix(${text}, 'BC') then regexp_replace(${text}, '^(\\S+)(.*) BC$', '\\1 (BC)\\2') else ${text} end`;
}

const READINGS: Readonly<Record<string, Reading>> = {
  bool: { type: "BOOLEAN" },
  int2: { type: "SMALLINT" },
  int4: { type: "INTEGER" },
  int8: { type: "BIGINT" },
  oid: { type: "BIGINT" },
  float4: { type: "FLOAT" },
  float8: { type: "DOUBLE" },
  date: { type: "DATE", respell: withEra },
  timestamp: { type: "TIMESTAMP", respell: withEra },
  timestamptz: { type: "TIMESTAMP WITH TIME ZONE", respell: withEra },
  time: { type: "TIME" },
  timetz: { type: "TIME WITH TIME ZONE" },
  interval: { type: "INTERVAL", respell: (text) => `replace(${text}, '+', '')` },
  uuid: { type: "UUID" },
  json: JSON_TEXT,
  jsonb: JSON_TEXT,
  bytea: { type: "BLOB", escaped: true, respell: (text) => `unhex(substr(${text}, 3))` },
};

const WIDEST_DECIMAL = 38;

/** The scale is the low 11 bits, and may be negative. */
export function numericParts(modifier: number): { precision: number; scale: number } {
  return { precision: (modifier - 4) >> 16, scale: ((modifier - 4) << 21) >> 21 };
}

/** A numeric that no DECIMAL could hold, as when it has no declared precision, stays text and keeps every digit. */
function numeric(modifier: number): Reading {
  const { precision, scale } = numericParts(modifier);
  const width = Math.max(precision - Math.min(scale, 0), scale);
  return { type: modifier < 0 || width > WIDEST_DECIMAL ? "VARCHAR" : `DECIMAL(${width},${Math.max(scale, 0)})` };
}

/** Money prints in the server's locale, which also says how many of its digits are a fraction. */
function money(scale: number): Reading {
  const respell = (text: string): string => {
    const digits = `regexp_replace(${text}, '\\D', '', 'g')`;
    return `if(regexp_matches(${text}, '[-(]'), '-', '') || regexp_replace(${digits}, '\\d{${scale}}$', '.\\0')`;
  };
  return { type: `DECIMAL(19,${scale})`, respell };
}

/**
 * Reads a one-dimensional array as a LIST. Whatever the column declares, a value may have more dimensions or custom
 * bounds, and that is an error.
 */
function listOf(element: Reading, column: string): Reading {
  const items = (text: string): string => `regexp_extract_all(${text}, '(?s)"(?:[^"\\\\]|\\\\.)*"|[^,{}]+')`;
  const quoted = `regexp_replace(_item[2:-2], '(?s)\\\\(.)', '\\1', 'g')`;
  const item = typed(element, `case when prefix(_item, '"') then ${quoted} else nullif(_item, 'NULL') end`);
  const refusal = quoteText(`${column} holds an array with several dimensions or its own bounds. ${KEEP_AS_TEXT}`);
  return {
    type: `${element.type}[]`,
    escaped: true,
    respell: (text) => `case when regexp_matches(${text}, '^(\\[|\\{\\{)') then error(${refusal})
      else list_transform(${items(text)}, lambda _item: ${item}) end`,
  };
}

const KEEP_AS_TEXT = "Declare it as varchar under Schema to keep PostgreSQL's text for it.";

function typed({ type, respell }: Reading, text: string): string {
  return `cast(${respell?.(text) ?? text} as ${type})`;
}

/**
 * How to read each field. A field that the table holds as text keeps PostgreSQL's own text, which lets users load a
 * value that does not fit DuckDB's type.
 */
export async function columnsOf(
  postgres: Postgres,
  fields: readonly FieldDef[],
  holdsAsText: HoldsAsText,
): Promise<PostgresColumn[]> {
  const types = await typesOf(postgres, fields);

  const readingOf = (oid: number, modifier: number, column: string): Reading => {
    const type = types.get(oid);
    if (!type) return TEXT;
    if (type.base) return readingOf(type.base, type.modifier, column);
    if (type.element) return listOf(readingOf(type.element, modifier, column), column);
    if (type.builtIn === "numeric") return numeric(modifier);
    return type.builtIn === "money" ? money(type.moneyScale) : (READINGS[type.builtIn] ?? TEXT);
  };

  return fields.map(({ name, dataTypeID, dataTypeModifier }) => {
    const own = readingOf(dataTypeID, dataTypeModifier, name);
    const reading = holdsAsText?.({ name, type: own.type }) ? TEXT : own;
    const decode = (field: string): string => typed(reading, reading.escaped ? unescaped(field) : field);
    return { name, type: reading.type, builtIn: types.get(dataTypeID)?.builtIn ?? "", decode };
  });
}

interface PostgresType {
  readonly builtIn: string;
  /** A domain's underlying type and modifier. `base` is 0 if the type is not a domain. */
  readonly base: number;
  readonly modifier: number;
  /** An array's element type, or 0. */
  readonly element: number;
  readonly moneyScale: number;
}

async function typesOf(postgres: Postgres, fields: readonly FieldDef[]): Promise<Map<number, PostgresType>> {
  const rows = await postgres.rows(`
    with recursive used(oid) as (
      select unnest('{${fields.map(({ dataTypeID }) => dataTypeID)}}'::oid[])
      union select unnest(array[typbasetype, typelem]) from pg_catalog.pg_type join used using (oid))
    select case when typnamespace = 'pg_catalog'::regnamespace then typname end, oid, typbasetype, typtypmod,
      case when typinput = 'array_in'::regproc and typdelim = ',' then typelem end, scale(0::money::numeric)
    from pg_catalog.pg_type join used using (oid)`);
  return new Map(
    rows.map(([builtIn, ...numbers]) => {
      const [oid = 0, base = 0, modifier = -1, element = 0, moneyScale = 2] = numbers.map(Number);
      return [oid, { builtIn: builtIn ?? "", base, modifier, element, moneyScale }];
    }),
  );
}
