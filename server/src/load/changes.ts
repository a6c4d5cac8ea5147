// Works out what the survivors would change, without changing it.
import type { Column } from "../estate/definition";
import { auditColumnsOf } from "./columns";
import type { Matching } from "./publication";
import type { Sorting } from "./rejects";
import { allOf, anyOf, columnList, counting, countOf, countsOf, equalOn, equalOrNullOn, keyList } from "./sql";
import type { TargetTable } from "./target-table";

export interface Changes {
  readonly inserted: number;
  readonly updated: number;
  readonly deleted: number;
  /** What follows FROM, for the rows to insert and the rows to update. */
  readonly inserts: string;
  readonly updates?: string;
  readonly deletes?: Matching | "all";
}

/** Every row goes, and the survivors take their place. */
export function replacement({ survivors, surviving, existing }: Sorting): Changes {
  return {
    inserted: surviving,
    updated: 0,
    deleted: existing,
    inserts: survivors,
    deletes: existing ? "all" : undefined,
  };
}

export function addition({ survivors, surviving }: Sorting): Changes {
  return { inserted: surviving, updated: 0, deleted: 0, inserts: survivors };
}

/** The survivors take the place of the rows that share their replace key. A null there is a value like any other. */
export async function partialReplacement(
  table: TargetTable,
  sorting: Sorting,
  key: readonly Column[],
): Promise<Changes> {
  const { session } = table;
  const { dialect } = session;
  const names = columnList(dialect, key);
  const deletes: Matching = {
    query: `select ${names} from ${sorting.survivors} as _v group by ${names}, ${keyList(dialect, key)}`,
    key: key.map(({ name }) => name),
    condition: (t, s) => equalOrNullOn(dialect, key, t, s),
  };
  const match = `select 1 from (${deletes.query}) as _s where ${deletes.condition("_t", "_s")}`;
  const deleted = await countOf(session, `${table.sqlName} as _t where exists (${match})`);
  return { ...addition(sorting), deleted, deletes: deleted > 0 ? deletes : undefined };
}

export function matchingKey(table: TargetTable, query: string): Matching {
  const { primaryKey, session } = table;
  return {
    query,
    key: primaryKey.map(({ name }) => name),
    condition: (left, right) => equalOn(session.dialect, primaryKey, left, right),
  };
}

export function nonKeyColumns(table: TargetTable): Column[] {
  const { primaryKey } = table;
  return table.columns.filter((column) => !primaryKey.includes(column));
}

/**
 * Matches by primary key. `removal` is `absent` for a snapshot, and otherwise the keys that are claimed for deletion.
 * A key that was staged is never deleted, even if its row was rejected.
 */
export async function merge(
  table: TargetTable,
  sorting: Sorting,
  staged: string,
  removal: "absent" | { readonly claims: string } | undefined,
  compared: readonly Column[],
): Promise<Changes> {
  const { session, definition, primaryKey, sqlName } = table;
  const { dialect } = session;
  const { quote } = dialect;
  const isNew = `_t.${quote(primaryKey[0]?.name ?? auditColumnsOf(definition.key).inserted)} is null`;
  const differs = compared.map(({ name, type }) => dialect.differs(`_s.${quote(name)}`, `_t.${quote(name)}`, type));

  const changed = await session.store(
    `select ${columnList(dialect, table.columns, "_s")}, case when ${isNew} then 1 else 0 end as _heddle_new
    from ${sorting.survivors} as _s left join ${sqlName} as _t on ${equalOn(dialect, primaryKey, "_s", "_t")}
    where ${anyOf([isNew, ...differs])}`,
  );
  const [total = 0, inserted = 0] = await countsOf(
    session,
    `select ${counting(dialect)}, ${counting(dialect, "_heddle_new = 1")} from ${changed}`,
  );
  const upserts = {
    inserted,
    updated: total - inserted,
    inserts: `(select * from ${changed} where _heddle_new = 1)`,
    updates: `(select * from ${changed} where _heddle_new = 0)`,
  };
  const everyRowMatched = sorting.surviving - inserted === sorting.existing;
  if (!removal || everyRowMatched) return { ...upserts, deleted: 0 };

  const among = (rows: string): string =>
    `exists (select 1 from ${rows} as _s where ${equalOn(dialect, primaryKey, "_s", "_t")})`;
  const conditions = [`not ${among(staged)}`, ...(removal === "absent" ? [] : [among(removal.claims)])];
  const gone = await session.store(
    `select ${columnList(dialect, primaryKey, "_t")} from ${sqlName} as _t where ${allOf(conditions)}`,
  );
  const deleted = await countOf(session, gone);
  return { ...upserts, deleted, deletes: deleted > 0 ? matchingKey(table, `select * from ${gone}`) : undefined };
}
