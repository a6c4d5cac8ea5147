// The part of a catalogue that a plan is made from.
import { keyFromStored, logicalId, type ObjectKey } from "../../estate/identity";
import type * as rows from "./rows";

export type RegisteredRow = Omit<rows.RegistryRow, "builtAt">;
export type ReferenceRow = Omit<rows.DependencyRow, "signature">;
export type ShortcutLinkRow = Omit<rows.ShortcutRow, "shortcutId" | "targetWorkspaceName" | "signature">;

export interface GraphRows {
  readonly installations: readonly rows.InstallationRow[];
  readonly registry: readonly RegisteredRow[];
  readonly dependencies: readonly ReferenceRow[];
  readonly shortcuts: readonly ShortcutLinkRow[];
  readonly tableDictionary: readonly rows.DictionaryRow[];
  readonly folderDictionary: readonly rows.DictionaryRow[];
  readonly models: readonly rows.SemanticModelRow[];
  readonly modelTables: readonly rows.SemanticModelTableRow[];
  readonly mirrors: readonly rows.MirrorRow[];
}

export interface StatusRows {
  readonly statuses: readonly rows.LoadStatusRow[];
  /** The LoadStatus rows of the catalogue that this one mirrors, where the estate names one. */
  readonly mirrorStatuses?: readonly rows.LoadStatusRow[];
}

export interface CatalogueRows extends GraphRows, StatusRows {}

export const NO_CATALOGUE_ROWS: CatalogueRows = {
  installations: [],
  registry: [],
  dependencies: [],
  shortcuts: [],
  tableDictionary: [],
  folderDictionary: [],
  models: [],
  modelTables: [],
  mirrors: [],
  statuses: [],
};

export function keyOfRow(row: rows.ObjectRow): ObjectKey {
  return keyFromStored(row, row.schemaName, row.objectName);
}

export function idOfRow(row: rows.ObjectRow): string {
  return logicalId(keyOfRow(row));
}
