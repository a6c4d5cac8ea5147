import type { Column } from "../../estate/definition";
import type { RowSet, SourceBridge } from "../../ports/session";
import { quoteName } from "../../sql/duckdb";
import { findColumn } from "../columns";
import { conformClaims } from "../conform";
import { anyOf, columnList, countOf, equalOn, equalOrNullOn } from "../sql";
import type { TargetTable } from "../target-table";

/** A table as seen from the DuckDB connection in which its source's rows are prepared, whatever its own engine. */
export class Stage {
  readonly scratch: SourceBridge["scratch"];

  constructor(
    private readonly table: TargetTable,
    readonly bridge: SourceBridge,
  ) {
    this.scratch = bridge.scratch;
  }

  /** The business columns, in DuckDB's types. */
  get columns(): Column[] {
    return this.inScratch(this.table.columns);
  }

  named(names: readonly string[]): Column[] {
    return this.inScratch(this.table.named(names));
  }

  inScratch(columns: readonly Column[]): Column[] {
    return columns.map(({ name, type }) => ({ name, type: this.bridge.scratchType(type) }));
  }

  holdsAsText({ name, type }: Column): boolean {
    const { scratchType, columnType } = this.bridge;
    return scratchType(findColumn(this.table.columns, name)?.type ?? columnType(type)) === "VARCHAR";
  }

  async rowSetOf(query: string): Promise<RowSet> {
    return { from: `(${query})`, columns: await this.scratch.describe(query), stored: false };
  }

  async carry(rows: RowSet): Promise<RowSet> {
    return this.bridge.carry ? this.bridge.carry(rows) : rows;
  }

  /**
   * Copies to `scratch` the table's rows that match a row of `keys`, and returns what follows FROM to read them. Nulls
   * match each other.
   */
  async heldRows(keys: RowSet, columns: readonly Column[]): Promise<string> {
    const { table, scratch, bridge } = this;
    const { session } = table;
    const { dialect } = session;
    const distinct = await scratch.store(
      `select distinct ${columnList(scratch.dialect, keys.columns)} from ${keys.from}`,
    );
    const key = table.named(keys.columns.map(({ name }) => name));
    const wanted = conformClaims(table, await this.carry({ ...keys, from: distinct, stored: true }), key);

    // An engine can hash or seek only on plain equality, so use the null-safe comparison only if a key has nulls.
    const nulls = anyOf(key.map(({ name }) => `${quoteName(name)} is null`));
    const same =
      (await countOf(scratch, `${distinct} where ${nulls}`)) === 0
        ? equalOn(dialect, key, "_t", "_k")
        : equalOrNullOn(dialect, key, "_t", "_k");
    const own = table.named(columns.map(({ name }) => name));
    const query = `select ${columnList(dialect, own, "_t")} from ${table.sqlName} as _t
      where exists (select 1 from ${wanted} as _k where ${same})`;
    return bridge.fetch ? bridge.fetch({ from: `(${query})`, columns: own, stored: false }) : session.store(query);
  }

  async discardWork(): Promise<void> {
    for (const workArea of new Set([this.table.session, this.scratch])) await workArea.discardWork();
  }
}
