// What earlier builds left, as a build compares the project with it.
import type { Installed } from "../catalogue/definitions";
import { installedFrom } from "../catalogue/definitions";
import type { ColumnsRow, DefinitionRow } from "../catalogue/heddle-tables";
import { STORED_COLUMNS } from "../catalogue/stored/definition";
import type { Column } from "../estate/definition";
import type { Project } from "../project/document";
import { hashOf } from "../system/hash";

export interface BuiltObject extends Installed {
  /** Its columns at its last build, as stored. Undefined for a Folder, and where the row has only a `columnsHash`. */
  readonly storedColumns: string | undefined;
}

/** By logical ID. */
export function builtObjects(
  definitions: readonly DefinitionRow[],
  columns: readonly ColumnsRow[],
  { declarations }: Project,
): Map<string, BuiltObject> {
  const columnsById = new Map(columns.map((row) => [row.id, row.columns]));
  const builtObject = (row: DefinitionRow): BuiltObject => {
    const declared = declarations.get(row.id);
    // Most objects are unchanged, and the declared definition then saves reading the stored one.
    const definition = declared?.meaning === row.meaning ? declared.definition : installedFrom(row).definition;
    // A release that writes a hash does not know `Columns`, so it leaves that row out of date.
    return { ...row, definition, storedColumns: row.columnsHash === "" ? columnsById.get(row.id) : undefined };
  };
  return new Map(definitions.map((row) => [row.id, builtObject(row)]));
}

/** Whether these are the columns that the object's readers were built against. */
export function wasBuiltWith({ storedColumns, columnsHash }: BuiltObject, columns: readonly Column[]): boolean {
  if (storedColumns !== undefined) return storedColumns === STORED_COLUMNS.write(columns);
  return columnsHash === hashOf(columns.map(({ name, type }) => `${name} ${type}`).join("\n")).slice(0, 16);
}
