// The small interface that a catalogue's database must implement. All other catalogue code is shared between databases.

export type StoredValue = string | number | boolean | null;

/** `name` is up to 128 characters, `reference` 1,000 and `message` 4,000. An `instant` travels as text. */
export type StoredType = "name" | "reference" | "message" | "document" | "instant" | "integer" | "flag";

export interface StoredColumn {
  readonly name: string;
  readonly type: StoredType;
  readonly nullable?: boolean;
  /** What an older catalogue called the column. */
  readonly formerName?: string;
}

type Field<Row> = keyof Row & string;

export interface Table<Row> {
  /** Every table in `_` ends with the three audit columns, which the store fills. */
  readonly schema: "_" | "_heddle";
  readonly name: string;
  readonly columns: { readonly [Name in Field<Row>]: StoredColumn };
  /** Empty for a table that is only appended to. */
  readonly key: readonly Field<Row>[];
}

/** Every given field must equal its value, or one of its values. */
export type Filter<Row> = { readonly [Name in Field<Row>]?: Row[Name] | readonly Row[Name][] };

export interface TableRead<Row, Chosen extends Field<Row> = Field<Row>> {
  readonly table: Table<Row>;
  /** Every field, when left out. */
  readonly fields?: readonly Chosen[];
  readonly where?: Filter<Row>;
  /** Keeps only the rows with the greatest values of a field, greatest first. */
  readonly latest?: { readonly by: Field<Row>; readonly count: number };
}

export type Change<Row> =
  /** `insert` appends. `upsert` overwrites the row with the same key, and `claim` leaves it alone. */
  | { readonly action: "insert" | "upsert" | "claim"; readonly table: Table<Row>; readonly rows: readonly Row[] }
  | { readonly action: "update"; readonly table: Table<Row>; readonly set: Partial<Row>; readonly where: Filter<Row> }
  /** Deletes the rows that equal any entry of `matches`. Every entry must have the same fields. */
  | { readonly action: "delete"; readonly table: Table<Row>; readonly matches: readonly Partial<Row>[] };

/** A row as a store sees it. */
export type AnyRow = Readonly<Record<string, StoredValue>>;
export type AnyTable = Table<AnyRow>;
export type AnyChange = Change<AnyRow>;

export interface Store {
  /** Creates whichever of the tables are missing. */
  create(tables: readonly AnyTable[]): Promise<void>;
  /** Performs every read in one round trip. A missing table reads as empty, and a missing column as null. */
  select(tableReads: readonly TableRead<AnyRow>[]): Promise<AnyRow[][]>;
  /** Reads a whole table a page at a time, for a table that may not fit in memory. */
  scan?(table: AnyTable): Iterable<AnyRow[]>;
  /** Makes every change or none, and says how many rows each one touched. */
  apply(changes: readonly AnyChange[]): Promise<number[]>;
  close(): Promise<void>;
}

/** Checks a change against its table's row type, so that changes to different tables can share a list. */
export function change<Row>(typed: Change<Row>): AnyChange {
  return typed as unknown as AnyChange;
}

/** A `TableRead` that carries its row type. `yields` exists only for the type checker. */
export type Query<Result> = TableRead<AnyRow> & { readonly yields?: Result };

export function from<Row, Chosen extends Field<Row> = Field<Row>>(
  table: Table<Row>,
  rest: Omit<TableRead<Row, Chosen>, "table"> = {},
): Query<Pick<Row, Chosen>> {
  return { table, ...rest } as unknown as Query<Pick<Row, Chosen>>;
}

/** `const { log } = await read(store, { log: from(LOG) })` */
export async function read<Results>(
  store: Store,
  queries: { readonly [Name in keyof Results]: Query<Results[Name]> },
): Promise<{ [Name in keyof Results]: Results[Name][] }> {
  const answers = await store.select(Object.values(queries));
  const named = Object.fromEntries(Object.keys(queries).map((name, at) => [name, answers[at]]));
  return named as { [Name in keyof Results]: Results[Name][] };
}

/** The last row for each key. A table with no key keeps them all. */
export function latestRows({ key }: AnyTable, rows: readonly AnyRow[]): readonly AnyRow[] {
  if (key.length === 0 || rows.length < 2) return rows;
  return [...new Map(rows.map((row) => [key.map((field) => row[field]).join("\n"), row])).values()];
}
