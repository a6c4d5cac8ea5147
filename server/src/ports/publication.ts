import type { ObjectName } from "../estate/identity";
import type { Dialect } from "./dialect";

/** Rows that pick out rows of the table. */
export interface Matching {
  readonly query: string;
  /** The columns of the query that `condition` reads. */
  readonly key: readonly string[];
  /** A condition over a row of the table and a row of the query, given what qualifies the columns of each. */
  condition(table: string, rows: string): string;
}

/** Every change that a load makes to one table. Each query yields finished values, under the columns' own names. */
export interface Publication {
  readonly name: ObjectName;
  readonly deletes?: Matching | "all";
  readonly updates?: Matching & { readonly columns: readonly string[] };
  readonly inserts?: { readonly query: string; readonly columns: readonly string[] };
  /**
   * Changes to other tables that commit with it. An engine that cannot do that makes them first: it takes no
   * sources, so they hold only an identity mark, which may safely run ahead.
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
