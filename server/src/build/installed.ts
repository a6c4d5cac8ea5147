// What earlier builds left, as a build compares the project with it.
import { type Installed, installedFrom } from "../catalogue/definitions";
import { COLUMNS, DEFINITION } from "../catalogue/heddle-tables";
import { from, read, type Store } from "../catalogue/store";
import { STORED_COLUMNS } from "../catalogue/stored/definition";
import type { Column } from "../estate/definition";
import type { Project } from "../project/document";
import { hashOf } from "../system/hash";

export interface BuiltObject extends Installed {
  /** Its columns at its last build, as stored. Undefined for a Folder, and where the row has only a `columnsHash`. */
  readonly storedColumns: string | undefined;
}

/** By logical ID. */
export async function readBuiltObjects(records: Store, { declarations }: Project): Promise<Map<string, BuiltObject>> {
  const { rows, columns } = await read(records, {
    rows: from(DEFINITION, { fields: ["id", "path", "meaning", "columnsHash", "showsCatalogue"] }),
    columns: from(COLUMNS),
  });
  // Most objects mean what they did, and their declared definitions save reading the stored ones.
  const id = rows.filter((row) => declarations.get(row.id)?.meaning !== row.meaning).map((row) => row.id);
  const { changed } =
    id.length > 0 ? await read(records, { changed: from(DEFINITION, { where: { id } }) }) : { changed: [] };
  const oldById = new Map(changed.map((row) => [row.id, installedFrom(row)]));
  const columnsById = new Map(columns.map((row) => [row.id, row.columns]));

  const built = new Map<string, BuiltObject>();
  for (const { id, path, meaning, columnsHash, showsCatalogue } of rows) {
    const definition = (oldById.get(id) ?? declarations.get(id))?.definition;
    // A release that writes a hash does not know `Columns`, so it leaves that row out of date.
    const storedColumns = columnsHash === "" ? columnsById.get(id) : undefined;
    if (definition) built.set(id, { id, path, meaning, columnsHash, showsCatalogue, definition, storedColumns });
  }
  return built;
}

/** Whether these are the columns that the object's readers were built against. */
export function wasBuiltWith({ storedColumns, columnsHash }: BuiltObject, columns: readonly Column[]): boolean {
  if (storedColumns !== undefined) return storedColumns === STORED_COLUMNS.write(columns);
  return columnsHash === hashOf(columns.map(({ name, type }) => `${name} ${type}`).join("\n")).slice(0, 16);
}
