// The columns that each object had at its last build. The objects that read it were built against these columns.

import type { Installed } from "../catalogue/definitions";
import type { ColumnsRow } from "../catalogue/heddle-tables";
import { STORED_COLUMNS } from "../catalogue/stored/definition";
import type { Column } from "../estate/definition";
import { sameColumns } from "../estate/definition";
import { hashOf } from "../system/hash";

export type BuiltColumns = ReadonlyMap<string, readonly Column[]>;

/** By logical ID. Skips an object with a `columnsHash`: an older release built it last, so its row is out of date. */
export function builtColumnsFrom(rows: readonly ColumnsRow[], installed: ReadonlyMap<string, Installed>): BuiltColumns {
  const current = rows.filter(({ id }) => installed.get(id)?.columnsHash === "");
  return new Map(current.map(({ id, columns }) => [id, STORED_COLUMNS.read(columns, id)]));
}

export function wasBuiltWith(old: Installed, built: BuiltColumns, columns: readonly Column[]): boolean {
  const stored = built.get(old.id);
  return stored ? sameColumns(stored, columns) : old.columnsHash === hashOfColumns(columns);
}

function hashOfColumns(columns: readonly Column[]): string {
  return hashOf(columns.map(({ name, type }) => `${name} ${type}`).join("\n")).slice(0, 16);
}
