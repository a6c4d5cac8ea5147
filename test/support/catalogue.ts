import { type CatalogueRows, NO_CATALOGUE_ROWS } from "../../server/src/catalogue/weaver/catalogue-rows";
import { loadArtefact } from "../../server/src/catalogue/weaver/loads";
import { installationRow } from "../../server/src/catalogue/weaver/project-rows";
import { estateOf } from "../../server/src/catalogue/weaver/read-estate";
import { objectRow } from "../../server/src/catalogue/weaver/rows";
import { addMicroseconds, type Instant, MICROSECONDS, NOT_DELETED } from "../../server/src/common/instant";
import type { Estate } from "../../server/src/estate/estate";
import { type ItemKey, itemId, keyFromStored, parseItemId } from "../../server/src/estate/identity";
import type { LoadResult } from "../../server/src/estate/load-status";

export const NOW = "2026-03-10 12:00:00.000000" as Instant;
export const hoursAgo = (hours: number) => addMicroseconds(NOW, -hours * MICROSECONDS.hour);

/** One installed object. With nothing said, it is a loadable that reads nothing and has never loaded. */
export interface ObjectSketch {
  /** References as authored. A semantic model's are logical IDs. */
  reads?: string[];
  view?: boolean;
  /** The logical ID that it points to, or `physical`. */
  shortcut?: string;
  /** Leaves out the load artefact, or a shortcut's Registry row, or a model's definition. */
  incomplete?: boolean;
  static?: boolean;
  mirrored?: boolean;
  /** How a semantic model reads. */
  mode?: string;
  access?: string | null;
  /** How many hours ago its last load completed, and started. */
  loaded?: number;
  started?: number;
  result?: LoadResult;
}

/** Logical ID -> sketch. A list is short for `{ reads }`. */
export type EstateSketch = Record<string, ObjectSketch | string[]>;

function keyOf(id: string) {
  const [, item = "", schema = "", object = ""] = /^(\w+\/[^/]+)(?:\/(.*?)\.(.*))?$/.exec(id) ?? [];
  return keyFromStored(parseItemId(item) as ItemKey, schema, object);
}

const GUID = "0f8fad5b-d9cb-469f-a165-70867728950e";
const signature = "signed";

/** The rows that a build of the sketch would leave. `targets` maps item IDs to physical names. */
export function catalogueOf(sketch: EstateSketch, targets: Record<string, string> = {}): CatalogueRows {
  const rows = JSON.parse(JSON.stringify(NO_CATALOGUE_ROWS));
  const installations = new Map();
  for (const [id, entry] of Object.entries(sketch)) {
    const object: ObjectSketch = Array.isArray(entry) ? { reads: entry } : entry;
    const key = keyOf(id);
    const address = objectRow(key);
    const isModel = key.itemType === "SemanticModel";
    const isView = object.view || (object.shortcut && key.itemType === "Warehouse");
    const objectType = isModel ? "Semantic model" : isView ? "View" : key.area === "Files" ? "Folder" : "Table";
    const register = (at: object, objectType: string, objectRole: string) =>
      rows.registry.push({ ...at, objectType, objectRole, signature });
    const installation = installationRow(key, targets[itemId(key)] ?? key.itemName);
    installations.set(itemId(key), { ...installation, workspaceGuid: GUID, targetItemGuid: GUID });

    if (object.shortcut) {
      const isLogical = object.shortcut !== "physical";
      const target = objectRow(keyOf(isLogical ? object.shortcut : "Lakehouse/Elsewhere/Tables/Far.Away"));
      rows.shortcuts.push({
        ...address,
        shortcutType: objectType,
        targetType: isLogical ? "Logical" : "Physical",
        targetItemType: target.itemType,
        targetItemName: target.itemName,
        targetSchemaName: target.schemaName,
        targetObjectName: target.objectName,
      });
      if (!object.incomplete) register(address, objectType, "Shortcut");
      continue;
    }
    register(address, objectType, "Data");
    if (!object.incomplete && isModel) rows.models.push({ ...address, signature });
    if (!object.incomplete && !isModel && !isView) {
      register(loadArtefact(key), key.area ? "File" : "Stored procedure", "Load");
    }
    if (object.static)
      rows[key.area === "Files" ? "folderDictionary" : "tableDictionary"].push({ ...address, isStatic: true });
    if (object.mirrored) rows.mirrors.push({ ...address, physicalType: objectType, deletedAt: NOT_DELETED });
    for (const [at, reference] of (object.reads ?? []).entries()) {
      const referenced = isModel ? objectRow(keyOf(reference)) : undefined;
      const tableName = `Table ${at}`;
      rows.dependencies.push({
        ...address,
        objectName: isModel ? tableName : address.objectName,
        reference,
        referencedItemType: referenced?.itemType ?? null,
        referencedItemName: referenced?.itemName ?? null,
        referencedSchemaName: referenced?.schemaName ?? null,
        referencedObjectName: referenced?.objectName ?? null,
      });
      const { mode: sourceMode = "import", access: sourceAccess = "sql" } = object;
      if (isModel) rows.modelTables.push({ ...address, tableName, sourceMode, sourceAccess });
    }
    if (object.loaded !== undefined || object.result) {
      const { loaded, started = loaded, result = "Succeeded" } = object;
      const [startedAt, completedAt] = [started, loaded].map((hours) => (hours === undefined ? null : hoursAgo(hours)));
      if (object.mirrored) rows.mirrorStatuses ??= [];
      const status = { ...address, workflowId: null, result, startedAt, completedAt, durationMilliseconds: null };
      rows[object.mirrored ? "mirrorStatuses" : "statuses"].push(status);
    }
  }
  return { ...rows, installations: [...installations.values()] };
}

export function sketchedEstate(sketch: EstateSketch, installedBy: Estate["installedBy"] = "heddle", targets = {}) {
  return estateOf(catalogueOf(sketch, targets), installedBy);
}

/** `Warehouse/Ops/Chain.T0`, read by `Chain.T1`, and so on. */
export function chain(length: number, each: (at: number) => ObjectSketch = () => ({})): EstateSketch {
  return Object.fromEntries(
    Array.from({ length }, (_, at) => [
      `Warehouse/Ops/Chain.T${at}`,
      { reads: at > 0 ? [`Chain.T${at - 1}`] : [], ...each(at) },
    ]),
  );
}
