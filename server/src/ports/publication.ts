import type { ObjectName } from "../estate/identity";
import type { Dialect } from "./dialect";

/** A query, and the condition that matches its rows to the table's rows to update or delete. */
export interface Matching {
  readonly query: string;
  /** The columns of the query that `condition` reads. */
  readonly key: readonly string[];
  /** The join condition, given the table's name or alias and the query's alias. */
  condition(table: string, rows: string): string;
}

/** Every change that a load makes to one table. Each query yields final values, under the table's column names. */
export interface Publication {
  readonly name: ObjectName;
  readonly deletes?: Matching | "all";
  readonly updates?: Matching & { readonly columns: readonly string[] };
  readonly inserts?: { readonly query: string; readonly columns: readonly string[] };
  /**
   * Changes to other tables, committed in the same transaction. An engine that cannot do that applies them first. Such
   * an engine takes no sources, so a load puts only an identity mark here, which can safely be ahead of the rows.
   */
  readonly alongside?: readonly Publication[];
}

/** A publication as plain DELETE, UPDATE and INSERT, for an engine that has transactions to wrap them in. */
export function plainStatements(
  publication: Publication,
  { quote }: Dialect,
  nameOf: (name: ObjectName) => string,
): string[] {
  return [publication, ...(publication.alongside ?? [])].flatMap(({ name, deletes, updates, inserts }) => {
    const table = nameOf(name);
    const statements: string[] = [];
    if (deletes === "all") {
      statements.push(`delete from ${table}`);
    } else if (deletes) {
      const match = `select 1 from (${deletes.query}) as _s where ${deletes.condition(table, "_s")}`;
      statements.push(`delete from ${table} where exists (${match})`);
    }
    if (updates) {
      const set = updates.columns.map(quote).map((column) => `${column} = _s.${column}`);
      const rows = `(${updates.query}) as _s where ${updates.condition(table, "_s")}`;
      statements.push(`update ${table} set ${set.join(", ")} from ${rows}`);
    }
    if (inserts) statements.push(`insert into ${table} (${inserts.columns.map(quote).join(", ")}) ${inserts.query}`);
    return statements;
  });
}
