import { latestRows } from "../../catalogue/batch-writer";
import type { StoredType } from "../../catalogue/store";
import type { CatalogueCopy } from "../../load/session";
import { quoteName, quoteText } from "../../sources/duckdb-text";
import type { Connection } from "./connection";

const TYPES: Record<StoredType, string> = {
  name: "VARCHAR",
  reference: "VARCHAR",
  message: "VARCHAR",
  document: "VARCHAR",
  instant: "TIMESTAMP",
  integer: "BIGINT",
  flag: "BOOLEAN",
};

const ROWS_AT_ONCE = 10_000;

/** Schema `_` for authored SQL. It is an in-memory database of that name, so `_.Bookmark` resolves in every item. */
export class CatalogueSchema {
  /** How much of each table's journal is in. */
  readonly #copied = new Map<string, number>();
  #lastTurn: Promise<unknown> = Promise.resolve();

  constructor(private readonly connection: Connection) {}

  /** Nodes that run side by side take turns, as they share the copies. */
  bringUpToDate(copies: readonly CatalogueCopy[]): Promise<unknown> {
    if (copies.length === 0) return Promise.resolve();
    const turn = this.#lastTurn.then(async () => {
      for (const copy of copies) await this.#copy(copy);
    });
    this.#lastTurn = turn.catch(() => {});
    return turn;
  }

  async #copy({ table, journal }: CatalogueCopy): Promise<void> {
    const name = `_.main.${quoteName(table.name)}`;
    const columns = Object.entries(table.columns);
    if (!this.#copied.has(table.name)) {
      const parts = columns.map(([, column]) => `${quoteName(column.name)} ${TYPES[column.type]}`);
      const key = table.key.map((field) => quoteName(table.columns[field]?.name ?? field));
      if (key.length > 0) parts.push(`primary key (${key.join(", ")})`);
      await this.connection.run(`attach if not exists ':memory:' as _; create table ${name} (${parts.join(", ")})`);
      this.#copied.set(table.name, 0);
    }
    const structure = [Object.fromEntries(columns.map(([field, column]) => [field, TYPES[column.type]]))];
    for (let at = this.#copied.get(table.name) ?? 0; at < journal.length; ) {
      const slice = journal.slice(at, at + ROWS_AT_ONCE);
      const keyed = table.key.length > 0;
      const latest = latestRows(table, slice);
      const rows = `from_json(${quoteText(JSON.stringify(latest))}, ${quoteText(JSON.stringify(structure))})`;
      await this.connection.run(
        `insert ${keyed ? "or replace " : ""}into ${name} select unnest(${rows}, recursive := true)`,
      );
      at += slice.length;
      this.#copied.set(table.name, at);
    }
  }
}
