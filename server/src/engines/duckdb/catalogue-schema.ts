import pLimit from "p-limit";
import type { CatalogueCopy } from "../../catalogue/copies";
import { type AnyRow, type AnyTable, latestRows, type StoredType } from "../../catalogue/store";
import { slicesOf } from "../../common/group-by";
import { quoteName, quoteText } from "../../sql/duckdb";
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
  /** How many rows of each journal are copied. A load has different journals from a build, so it copies afresh. */
  private readonly copied = new WeakMap<CatalogueCopy["journal"], number>();
  private readonly inTurn = pLimit(1);

  constructor(private readonly connection: Connection) {}

  /** Concurrent nodes share the copied tables, so only one call runs at a time. */
  bringUpToDate(copies: readonly CatalogueCopy[]): Promise<unknown> {
    if (copies.length === 0) return Promise.resolve();
    return this.inTurn(async () => {
      for (const copy of copies) await this.copy(copy);
    });
  }

  private async copy({ table, stored, journal }: CatalogueCopy): Promise<void> {
    if (!this.copied.has(journal)) {
      const parts = Object.values(table.columns).map((column) => `${quoteName(column.name)} ${TYPES[column.type]}`);
      const key = table.key.map((field) => quoteName(table.columns[field]?.name ?? field));
      if (key.length > 0) parts.push(`primary key (${key.join(", ")})`);
      await this.connection.run(
        `attach if not exists ':memory:' as _; create or replace table ${nameOf(table)} (${parts.join(", ")})`,
      );
      for await (const page of stored()) await this.insert(table, page);
    }
    const { length } = journal;
    await this.insert(table, journal.slice(this.copied.get(journal)));
    this.copied.set(journal, length);
  }

  private async insert(table: AnyTable, rows: readonly AnyRow[]): Promise<void> {
    const types = Object.entries(table.columns).map(([field, column]) => [field, TYPES[column.type]]);
    const structure = quoteText(JSON.stringify([Object.fromEntries(types)]));
    const insert = `insert ${table.key.length > 0 ? "or replace " : ""}into ${nameOf(table)}`;
    for (const slice of slicesOf(rows, ROWS_AT_ONCE)) {
      const json = JSON.stringify(latestRows(table, slice));
      await this.connection.run(`${insert} select unnest(from_json($1, ${structure}), recursive := true)`, [json]);
    }
  }
}

const nameOf = (table: AnyTable): string => `_.main.${quoteName(table.name)}`;
