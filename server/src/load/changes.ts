// Works out the inserts, updates and deletes for the survivors (the rows not rejected), without applying them.
import type { Column } from "../estate/definition";
import type { Matching } from "../ports/publication";
import type { CheckedRows } from "./rejects";
import { allOf, anyOf, columnList, counting, countOf, countsOf, equalOn, equalOrNullOn, keyList } from "./sql";
import type { TargetTable } from "./target-table";

const [INSERT, UPDATE, DELETE] = [1, 2, 3];

export interface Changes {
  readonly inserted: number;
  readonly updated: number;
  readonly deleted: number;
  /** What follows FROM, for the rows to insert and the rows to update. */
  readonly inserts: string;
  readonly updates?: string;
  readonly deletes?: Matching | "all";
}

/** Deletes every row and inserts the survivors. */
export function replacement({ survivors, surviving, existing }: CheckedRows): Changes {
  return {
    inserted: surviving,
    updated: 0,
    deleted: existing,
    inserts: survivors,
    deletes: existing ? "all" : undefined,
  };
}

export function addition({ survivors, surviving }: CheckedRows): Changes {
  return { inserted: surviving, updated: 0, deleted: 0, inserts: survivors };
}

/** Deletes the rows that share a replace key with a survivor, and inserts the survivors. Null keys match each other. */
export async function partialReplacement(table: TargetTable, checked: CheckedRows): Promise<Changes> {
  const { session, replaceKey: key } = table;
  const { dialect } = session;
  const names = columnList(dialect, key);
  const deletes: Matching = {
    query: `select ${names} from ${checked.survivors} as _v group by ${names}, ${keyList(dialect, key)}`,
    key: key.map(({ name }) => name),
    condition: (t, s) => equalOrNullOn(dialect, key, t, s),
  };
  const match = `select 1 from (${deletes.query}) as _s where ${deletes.condition("_t", "_s")}`;
  const deleted = await countOf(session, `${table.sqlName} as _t where exists (${match})`);
  return { ...addition(checked), deleted, deletes: deleted > 0 ? deletes : undefined };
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
 * Matches rows by primary key. `removal` says which rows to delete: `absent` means all that were not staged, as in a
 * snapshot, and `claims` lists keys. A staged key is never deleted, even if its row was rejected.
 */
export async function merge(
  table: TargetTable,
  checked: CheckedRows,
  staged: string,
  removal: "absent" | { readonly claims: string } | undefined,
  compared: readonly Column[],
): Promise<Changes> {
  const { session, primaryKey, sqlName } = table;
  const { dialect } = session;
  const { quote } = dialect;
  const anyKeyColumn = quote(primaryKey[0]?.name ?? "");
  const [isGone, isNew] = [`_s.${anyKeyColumn} is null`, `_t.${anyKeyColumn} is null`];
  const differs = compared.map(({ name, type }) => dialect.differs(`_s.${quote(name)}`, `_t.${quote(name)}`, type));
  // With no rejects, a snapshot deletes exactly the rows that match no survivor, so one full join finds every change.
  const findsDeletes = removal === "absent" && checked.rejected === 0;
  const oldKey = findsDeletes
    ? primaryKey.map(({ name }, at) => ({ name: quote(name), alias: `_heddle_key_${at}` }))
    : [];

  const changed = await session.store(
    `select ${[columnList(dialect, table.columns, "_s"), ...oldKey.map(({ name, alias }) => `_t.${name} as ${alias}`)].join(", ")},
      case when ${isGone} then ${DELETE} when ${isNew} then ${INSERT} else ${UPDATE} end as _heddle_change
    from ${checked.survivors} as _s ${findsDeletes ? "full" : "left"} join ${sqlName} as _t on ${equalOn(dialect, primaryKey, "_s", "_t")}
    where ${anyOf([isGone, isNew, ...differs])}`,
  );
  const tallies = [INSERT, UPDATE, DELETE].map((change) => counting(dialect, `_heddle_change = ${change}`));
  const [inserted = 0, updated = 0, unmatched = 0] = await countsOf(
    session,
    `select ${tallies.join(", ")} from ${changed}`,
  );
  const rowsTo = (change: number, list = "*"): string =>
    `select ${list} from ${changed} where _heddle_change = ${change}`;
  const deleting = (deleted: number, keys: string): Changes => ({
    inserted,
    updated,
    deleted,
    inserts: `(${rowsTo(INSERT)})`,
    updates: `(${rowsTo(UPDATE)})`,
    deletes: deleted > 0 ? matchingKey(table, keys) : undefined,
  });
  const everyRowMatched = checked.surviving - inserted === checked.existing;
  if (findsDeletes || !removal || everyRowMatched) {
    return deleting(unmatched, rowsTo(DELETE, oldKey.map(({ name, alias }) => `${alias} as ${name}`).join(", ")));
  }

  const among = (rows: string): string =>
    `exists (select 1 from ${rows} as _s where ${equalOn(dialect, primaryKey, "_s", "_t")})`;
  const conditions = [`not ${among(staged)}`, ...(removal === "absent" ? [] : [among(removal.claims)])];
  const gone = await session.store(
    `select ${columnList(dialect, primaryKey, "_t")} from ${sqlName} as _t where ${allOf(conditions)}`,
  );
  return deleting(await countOf(session, gone), `select * from ${gone}`);
}
