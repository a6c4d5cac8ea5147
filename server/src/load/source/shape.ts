// Schema evolution. Where no `Schema` prevents it, a table gains its source's new columns and widens types losslessly.
import { type Column, declares } from "../../estate/definition";
import type { RowSet } from "../../ports/session";
import type { Batch } from "../../sources/source";
import { findColumn } from "../columns";
import { columnsToAdd, conform, converted } from "../conform";
import { countOf } from "../sql";
import type { TableLoad } from "../table-load";
import type { Stage } from "./stage";
import { widened } from "./widening";

/** Stores the rows in the table's types. The table is altered only once the rows are known to fit its new columns. */
export async function typedRows(
  load: TableLoad,
  stage: Stage,
  batch: Batch,
  given: RowSet,
  helpers: readonly Column[],
): Promise<RowSet> {
  const { table } = load;
  const business = given.columns.filter((column) => !helpers.includes(column));
  let columns: Column[] = [];
  for (const column of table.columns) {
    columns.push((await wider(load, stage, column, findColumn(business, column.name)?.type)) ?? column);
  }
  for (const { name, type } of columnsToAdd(table, business)) {
    columns.push({ name, type: stage.bridge.columnType((await batch.inferType?.(name)) ?? type) });
  }

  for (;;) {
    const rows = await conform(stage.scratch, given, [...stage.inScratch(columns), ...helpers]);
    if (!("value" in rows)) {
      await load.grow(columns);
      return rows;
    }
    const narrow = findColumn(columns, rows.column.name) ?? rows.column;
    const arriving = declares(table.definition, narrow.name) ? undefined : await batch.inferType?.(narrow.name);
    const wide = await wider(load, stage, narrow, arriving);
    if (!wide) throw load.misfitError({ ...rows, column: narrow }, await batch.locate?.(narrow.name, rows.value));
    columns = columns.map((column) => (column === narrow ? wide : column));
  }
}

/** The column widened to hold type `arriving`. Undefined if that is needless, impossible or would lose a value. */
async function wider(
  { table }: TableLoad,
  { bridge }: Stage,
  column: Column,
  arriving = "",
): Promise<Column | undefined> {
  const type = declares(table.definition, column.name) ? undefined : widened(bridge.scratchType(column.type), arriving);
  const wide = type && { name: column.name, type: bridge.columnType(type) };
  if (!wide || wide.type === column.type) return undefined;
  const held = findColumn(table.columns, column.name);
  const misfit = held && converted(table.session.dialect, held, wide).misfit;
  return misfit && (await countOf(table.session, `${table.sqlName} where ${misfit}`)) > 0 ? undefined : wide;
}
