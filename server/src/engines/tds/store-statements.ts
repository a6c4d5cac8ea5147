// The T-SQL of a catalogue. Rows travel as one JSON parameter, so a statement's text never grows with its rows,
// and Fabric writes one file for all of them. https://learn.microsoft.com/sql/t-sql/functions/openjson-transact-sql
import type { AnyChange, AnyRow, Filter, Selection, StoredType, StoredValue, Table } from "../../catalogue/store";
import { AUDIT_COLUMNS } from "../../catalogue/weaver-tables";
import { type Instant, NOT_DELETED } from "../../estate/instant";
import { identifier, qualified, textLiteral } from "../../tds/text";
import type { Platform } from "./platform";

const LENGTHS = { name: 128, reference: 1000, message: 4000, document: "max" } as const;
const OTHER_TYPES = { instant: "datetime2(6)", integer: "bigint", flag: "bit" } as const;

/** Gives the name under which a column really exists, or undefined if it does not. */
export type Layout = (table: Table<AnyRow>, field: string) => string | undefined;

export const AS_DEFINED: Layout = (table, field) => table.columns[field]?.name;

const nameOf = (table: Table<AnyRow>): string => qualified(table.schema, table.name);
const columnOf = (table: Table<AnyRow>, field: string): string => identifier(table.columns[field]?.name ?? field);
const typeOf = (table: Table<AnyRow>, field: string): StoredType => table.columns[field]?.type ?? "name";
const isText = (type: StoredType): type is keyof typeof LENGTHS => type in LENGTHS;
const instant = (value: Instant): string => `cast('${value}' as datetime2(6))`;

export function createSchema(schema: string): string {
  return `if schema_id(${textLiteral(schema)}) is null exec(${textLiteral(`create schema ${identifier(schema)}`)});`;
}

export function createTable(table: Table<AnyRow>, platform: Platform): string {
  const parts = Object.values(table.columns).map(({ name, type, nullable }) => {
    const stored = isText(type)
      ? `${platform.textType(LENGTHS[type])} collate ${platform.exactCollation}`
      : OTHER_TYPES[type];
    return `${identifier(name)} ${stored} ${nullable ? "null" : "not null"}`;
  });
  if (table.schema === "_") {
    parts.push(...Object.values(AUDIT_COLUMNS).map((name) => `${identifier(name)} datetime2(6) not null`));
  }
  if (platform.enforcesKeys && table.key.length > 0) {
    // A nonclustered key may be 1,700 bytes long, and a clustered one only 900.
    parts.push(`primary key nonclustered (${table.key.map((field) => columnOf(table, field)).join(", ")})`);
  }
  return `if object_id(${textLiteral(nameOf(table))}) is null create table ${nameOf(table)} (${parts.join(", ")});`;
}

/** Statements that go to the server together. Each one yields one result set. */
export class StoreBatch {
  readonly parameters: Record<string, string> = {};
  readonly #statements: string[] = [];
  #parameterCount = 0;
  #characters = 0;

  constructor(private readonly platform: Platform) {}

  get sql(): string {
    return this.#statements.join("\n");
  }

  /** A request may have 2,100 parameters, and Fabric takes 16 MB in one. */
  get isFull(): boolean {
    return this.#parameterCount >= 1000 || this.#characters >= 4_000_000;
  }

  select({ table, fields = Object.keys(table.columns), where = {}, latest }: Selection<AnyRow>, layout: Layout): void {
    const column = (field: string): string => {
      const name = layout(table, field);
      return name === undefined ? `cast(null as ${this.#carrier(typeOf(table, field))})` : identifier(name);
    };
    const top = latest ? `top (${latest.count}) ` : "";
    const order = latest ? ` order by ${column(latest.by)} desc` : "";
    const condition = this.#condition(table, where, column);
    const query = `select ${top}${fields.map(column).join(", ")} from ${nameOf(table)}${condition}${order}`;
    this.#statements.push(`if object_id(${textLiteral(nameOf(table))}) is null select 0 where 1 = 0; else ${query};`);
  }

  /** Its result set holds the number of rows that it touched. */
  change(change: AnyChange, stamp: Instant): void {
    const [first, second] = this.#write(change, stamp);
    const count = `@count${this.#statements.length}`;
    this.#statements.push(
      second
        ? `declare ${count} int; ${first}; set ${count} = @@rowcount; ${second}; select ${count} + @@rowcount;`
        : `${first}; select @@rowcount;`,
    );
  }

  #write(change: AnyChange, stamp: Instant): string[] {
    const { table } = change;
    const target = nameOf(table);
    const column = (field: string): string => columnOf(table, field);
    const touched = table.schema === "_" ? [`${identifier(AUDIT_COLUMNS.updated)} = ${instant(stamp)}`] : [];

    if (change.action === "update") {
      const set = Object.entries(change.set).map(([field, value]) => {
        return `${column(field)} = ${this.#value(typeOf(table, field), value ?? null)}`;
      });
      return [`update ${target} set ${[...set, ...touched].join(", ")}${this.#condition(table, change.where, column)}`];
    }
    if (change.action === "delete") {
      const fields = Object.keys(change.matches[0] ?? {});
      const matches = this.#rows(table, fields, change.matches);
      return [
        `delete from ${target} where exists (select 1 from ${matches} where ${this.#match(table, fields, target)})`,
      ];
    }

    const fields = Object.keys(table.columns);
    const rows = this.#rows(table, fields, change.rows);
    const audited = table.schema === "_";
    const columns = [...fields.map(column), ...(audited ? Object.values(AUDIT_COLUMNS).map(identifier) : [])];
    const values = [
      ...fields.map((field) => `r.${column(field)}`),
      ...(audited ? [stamp, stamp, NOT_DELETED].map(instant) : []),
    ];
    const insert = `insert into ${target} (${columns.join(", ")}) select ${values.join(", ")} from ${rows}`;
    if (change.action === "insert") return [insert];

    const others = fields.filter((field) => !table.key.includes(field));
    const set = [...others.map((field) => `${column(field)} = r.${column(field)}`), ...touched].join(", ");
    const overwrites = change.action === "upsert" && set !== "";
    if (!this.platform.enforcesKeys) {
      // Two INSERTs of one key would both commit on Fabric. Of two MERGEs, even ones that only insert, one must fail.
      const matched = overwrites ? ` when matched then update set ${set}` : "";
      const unmatched = `when not matched then insert (${columns.join(", ")}) values (${values.join(", ")})`;
      return [
        `merge into ${target} as t using ${rows} on ${this.#match(table, table.key, "t")}${matched} ${unmatched}`,
      ];
    }
    // Of two writers that insert one key, the later breaks the primary key, is repeated, and then finds the row.
    const absent = `${insert} where not exists (select 1 from ${target} as t where ${this.#match(table, table.key, "t")})`;
    if (!overwrites) return [absent];
    return [`update ${target} set ${set} from ${rows} where ${this.#match(table, table.key, target)}`, absent];
  }

  #parameter(value: string): string {
    const name = `p${this.#parameterCount++}`;
    this.parameters[name] = value;
    this.#characters += value.length;
    return `@${name}`;
  }

  /** Wider than the column, as CAST and OPENJSON would silently cut a text that the column should refuse. */
  #carrier(type: StoredType): string {
    return isText(type) ? this.platform.textType(type === "document" ? "max" : 4000) : OTHER_TYPES[type];
  }

  #fitted(type: StoredType, value: StoredValue): StoredValue {
    if (typeof value === "boolean") return Number(value);
    return type === "message" && typeof value === "string" ? this.platform.cut(value, LENGTHS.message) : value;
  }

  #value(type: StoredType, value: StoredValue): string {
    if (value === null) return "null";
    return `cast(${this.#parameter(String(this.#fitted(type, value)))} as ${this.#carrier(type)})`;
  }

  #rows(table: Table<AnyRow>, fields: readonly string[], rows: readonly Partial<AnyRow>[]): string {
    const lists = rows.map((row) => fields.map((field) => this.#fitted(typeOf(table, field), row[field] ?? null)));
    const columns = fields.map((field, at) => {
      return `${columnOf(table, field)} ${this.#carrier(typeOf(table, field))} '$[${at}]'`;
    });
    return `openjson(${this.#parameter(JSON.stringify(lists))}) with (${columns.join(", ")}) as r`;
  }

  /** A value from OPENJSON has the database's collation, which may not be the column's. */
  #incoming(table: Table<AnyRow>, field: string): string {
    const collation = isText(typeOf(table, field)) ? ` collate ${this.platform.exactCollation}` : "";
    return `r.${columnOf(table, field)}${collation}`;
  }

  #match(table: Table<AnyRow>, fields: readonly string[], qualifier: string): string {
    const terms = fields.map((field) => {
      const column = columnOf(table, field);
      const equal = `${qualifier}.${column} = ${this.#incoming(table, field)}`;
      return table.columns[field]?.nullable
        ? `(${equal} or (${qualifier}.${column} is null and r.${column} is null))`
        : equal;
    });
    return terms.join(" and ");
  }

  #condition(table: Table<AnyRow>, where: Filter<AnyRow>, column: (field: string) => string): string {
    const terms = Object.entries(where).map(([field, value = null]) => {
      if (value === null) return `${column(field)} is null`;
      if (typeof value !== "object") return `${column(field)} = ${this.#value(typeOf(table, field), value)}`;
      const choices = value.map((each) => ({ [field]: each }));
      return `${column(field)} in (select ${this.#incoming(table, field)} from ${this.#rows(table, [field], choices)})`;
    });
    return terms.length > 0 ? ` where ${terms.join(" and ")}` : "";
  }
}
