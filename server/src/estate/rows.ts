// The catalogue's rows as plain data. Their shape and their stored words are Weaver's, on every engine.
import { type ItemKey, type ObjectKey, storedSchema } from "./identity";
import type { Instant } from "./instant";

export interface ObjectRow extends ItemKey {
  /** With its area in a Lakehouse: `Tables/Raw`. */
  readonly schemaName: string;
  readonly objectName: string;
}

export function objectRow(key: ObjectKey): ObjectRow {
  return { itemType: key.itemType, itemName: key.itemName, schemaName: storedSchema(key), objectName: key.object };
}

export interface InstallationRow extends ItemKey {
  readonly workspaceName: string | null;
  readonly workspaceGuid: string | null;
  readonly targetName: string;
  readonly targetItemGuid: string | null;
  readonly weaverVersion: string;
  readonly signature: string;
}

export interface RegistryRow extends ObjectRow {
  readonly objectType: string;
  readonly objectRole: string;
  readonly signature: string;
  readonly builtAt: Instant | null;
}

export interface DependencyRow extends ObjectRow {
  readonly reference: string;
  readonly referencedItemType: string | null;
  readonly referencedItemName: string | null;
  readonly referencedSchemaName: string | null;
  readonly referencedObjectName: string | null;
  readonly signature: string;
}

export interface ShortcutRow extends ItemKey {
  readonly shortcutId: string;
  readonly schemaName: string;
  readonly objectName: string | null;
  readonly shortcutType: string;
  readonly targetType: string;
  readonly targetItemType: string;
  readonly targetItemName: string;
  readonly targetSchemaName: string;
  readonly targetObjectName: string | null;
  readonly targetWorkspaceName: string | null;
  readonly signature: string;
}

export interface DictionaryRow extends ObjectRow {
  readonly isStatic: boolean | null;
}

export interface SemanticModelRow extends ItemKey {
  readonly signature: string;
}

export interface SemanticModelTableRow extends ItemKey {
  readonly tableName: string;
  readonly sourceMode: string | null;
  readonly sourceAccess: string | null;
}

export interface MirrorRow extends ObjectRow {
  readonly physicalType: string;
  readonly deletedAt: Instant;
}

export interface BookmarkRow extends ObjectRow {
  readonly bookmark: Instant;
}

export type StoredResult = "Pending" | "Skipped" | "Succeeded" | "Rejected" | "Failed" | "Error" | "Blocked";

/** Whether the load left the object's rows current as of its end. */
export function isEstablished(result: StoredResult | undefined): boolean {
  return result === "Succeeded" || result === "Rejected" || result === "Skipped";
}

/** Whether the load itself failed, which a blocked one did not. */
export function hasFailed(result: StoredResult | undefined): boolean {
  return result === "Failed" || result === "Error";
}

export interface Times {
  readonly startedAt: Instant | null;
  readonly completedAt: Instant | null;
  readonly durationMilliseconds: number | null;
}

export interface LoadStatusRow extends ObjectRow, Times {
  readonly workflowId: string | null;
  readonly result: StoredResult;
}

export interface LogRow extends Times {
  readonly logKey: string;
  readonly workflowId: string;
  readonly taskType: string;
  readonly targetType: string | null;
  readonly targetName: string | null;
  readonly schemaName: string | null;
  readonly objectName: string | null;
  readonly result: StoredResult;
  readonly message: string | null;
  readonly details: string | null;
}

export interface LoadStatisticRow extends ObjectRow, Times {
  readonly statisticKey: string;
  readonly workflowId: string;
  readonly rowsRead: number | null;
  readonly rowsInserted: number | null;
  readonly rowsUpdated: number | null;
  readonly rowsDeleted: number | null;
  readonly rowsRejected: number | null;
  readonly isReload: boolean | null;
  readonly isStaticSkip: boolean | null;
}
