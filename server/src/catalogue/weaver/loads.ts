// How Weaver's catalogue and reports speak of a load. Weaver installs a procedure or a Python module for each one.
// Heddle's own engines install neither, but use the same words, so that one reader serves every estate.

import type { BarrierKind, LoadKind } from "../../estate/estate";
import type { ItemKey, ObjectKey } from "../../estate/identity";
import { itemId } from "../../estate/identity";
import type { Work } from "../../estate/lanes";
import type { PlanNode } from "../../plan/plan";
import { qualified } from "../../sql/tsql";
import type { ObjectRow } from "./rows";

/** The Registry says that a Table or a Folder loads by listing this beside it. */
export function loadArtefact({ itemType, itemName, area, schema, object }: ObjectKey): ObjectRow {
  return area
    ? { itemType, itemName, schemaName: `_/Load/${area}`, objectName: `${schema}__${object}.py` }
    : { itemType, itemName, schemaName: "_", objectName: `Load ${schema}.${object}` };
}

export function loadArtefactType({ area }: ObjectKey): string {
  return area ? "File" : "Stored procedure";
}

/** Each of Weaver's words for a load, with Heddle's. */
export const LOAD_KINDS = {
  warehouse_procedure: "table",
  python_table: "table",
  python_folder: "folder",
  semantic_refresh: "model",
} as const satisfies Record<string, LoadKind>;

/** Barriers have the same words in both. */
export type PrimitiveKind = keyof typeof LOAD_KINDS | BarrierKind;

export function primitiveKindOfLoad(kind: LoadKind, { itemType }: ItemKey): keyof typeof LOAD_KINDS {
  switch (kind) {
    case "table":
      return itemType === "Warehouse" ? "warehouse_procedure" : "python_table";
    case "folder":
      return "python_folder";
    case "model":
      return "semantic_refresh";
  }
}

export function primitiveKindOf({ kind, target }: Work): PrimitiveKind {
  return kind === "endpoint_refresh" || kind === "onelake_publication" ? kind : primitiveKindOfLoad(kind, target);
}

/** What Weaver would call to run the node. */
export function dispatchLocationOf(node: PlanNode): string | null {
  const target = itemId(node.target);
  switch (node.kind) {
    case "table":
    case "folder": {
      const { key } = node.subject;
      const { schemaName, objectName } = loadArtefact(key);
      return key.area ? `${target}/${schemaName}/${objectName}` : `${target}/${qualified(schemaName, objectName)}`;
    }
    case "model": {
      const { workspaceGuid, targetItemGuid } = node.subject.item;
      return `groups/${workspaceGuid}/datasets/${targetItemGuid}/refreshes`;
    }
    case "endpoint_refresh":
      return `${target}/sql_endpoint`;
    case "onelake_publication":
      return null;
  }
}
