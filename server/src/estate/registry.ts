// Which objects a catalogue holds, and which of them load. A catalogue that cannot be trusted is refused here.
import { type GraphRows, idOfRow, keyOfRow, loadArtefact, type RegisteredRow, schemaId } from "./catalogue-rows";
import type { EstateObject, LoadKind, Read } from "./estate";
import { compareText, ITEM_TYPES, type ItemKey, itemId, logicalId, type ObjectKey } from "./identity";
import { NOT_DELETED } from "./instant";
import { HeddleError, type Problem } from "./problem";
import type { InstallationRow, ObjectRow } from "./rows";

/** An object while its graph is being put together. */
export interface DraftObject extends EstateObject {
  index: number;
  readonly reads: Read[];
  external: readonly string[];
  unresolved: readonly Problem[];
  upstream: readonly number[];
  readonly downstream: number[];
}

const OBJECT_TYPES: readonly EstateObject["type"][] = ["Table", "View", "Folder", "Schema", "Semantic model"];
const STORED_TYPES = new Set([...OBJECT_TYPES, "File", "Stored procedure", "Report", "Source artifact"]);
const STORED_ROLES = new Set(["Data", "Shortcut", "Load", "Test", "Assumption", "Programmable", "Source"]);
const NONE: readonly never[] = [];

const NEWER_WEAVER = "A later version of Weaver may have written it. Update Heddle, or repair the catalogue.";

function incompatible(fault: string, help: string): HeddleError {
  return new HeddleError({ code: "catalogue_incompatible", message: `The catalogue ${fault}.`, help });
}

export function installedItems(installations: readonly InstallationRow[]): Map<string, InstallationRow> {
  const items = new Map<string, InstallationRow>();
  for (const row of installations) {
    const id = itemId(row);
    if (!ITEM_TYPES.includes(row.itemType)) throw incompatible(`holds ${id}, an item of unknown type`, NEWER_WEAVER);
    if (!row.targetName) throw incompatible(`names no target for ${id}`, `Build ${id} again.`);
    if ((items.get(id) ?? row).targetName !== row.targetName) {
      throw incompatible(`names two targets for ${id}`, "Remove the wrong row from _.Installation.");
    }
    items.set(id, row);
  }
  return items;
}

export function targetOf({ itemType, targetName }: InstallationRow): ItemKey {
  return { itemType, itemName: targetName };
}

export function compareTargets(left: ItemKey, right: ItemKey): number {
  return left === right ? 0 : compareText(left.itemType, right.itemType) || compareText(left.itemName, right.itemName);
}

const artefactId = (row: ObjectRow): string => `${itemId(row)}/${row.schemaName}.${row.objectName}`;

function registeredId(row: RegisteredRow): string {
  if (row.objectType === "Schema") return schemaId(row, row.schemaName);
  return row.objectRole === "Data" || row.objectRole === "Shortcut" ? idOfRow(row) : artefactId(row);
}

function checkedRegistry(registry: readonly RegisteredRow[]): Map<string, RegisteredRow> {
  const checked = new Map<string, RegisteredRow>();
  for (const row of registry) {
    const id = registeredId(row);
    if (!STORED_TYPES.has(row.objectType)) {
      throw incompatible(`gives ${id} the unknown type '${row.objectType}'`, NEWER_WEAVER);
    }
    if (!STORED_ROLES.has(row.objectRole)) {
      throw incompatible(`gives ${id} the unknown role '${row.objectRole}'`, NEWER_WEAVER);
    }
    if (!row.signature) throw incompatible(`has no signature for ${id}`, `Build ${itemId(row)} again.`);
    const twin = checked.get(id) ?? row;
    if (twin.objectType !== row.objectType || twin.objectRole !== row.objectRole || twin.signature !== row.signature) {
      throw incompatible(`has conflicting rows for ${id}`, "Remove the wrong row from _.Registry.");
    }
    checked.set(id, row);
  }
  return checked;
}

function loadKindOf(key: ObjectKey, type: EstateObject["type"]): LoadKind | null {
  if (key.itemType === "Warehouse") return type === "Table" ? "warehouse_procedure" : null;
  if (type === "Folder") return "python_folder";
  return type === "Table" ? "python_table" : null;
}

/** The physical type of each object that is mirrored now. A row stays behind when its object becomes local. */
export function liveMirrors({ mirrors }: GraphRows): Map<string, string> {
  return new Map(mirrors.filter((row) => row.deletedAt === NOT_DELETED).map((row) => [idOfRow(row), row.physicalType]));
}

/** Every object, in the graph's order, with no edges yet. */
export function registeredObjects(rows: GraphRows, items: ReadonlyMap<string, InstallationRow>): DraftObject[] {
  const registry = checkedRegistry(rows.registry);
  const targets = new Map([...items].map(([id, row]) => [id, targetOf(row)]));
  const mirrors = liveMirrors(rows);
  const statics = new Set(
    [...rows.tableDictionary, ...rows.folderDictionary].filter((row) => row.isStatic).map(idOfRow),
  );

  const installedLoadKind = (row: RegisteredRow, key: ObjectKey, type: EstateObject["type"]): LoadKind | null => {
    if (type !== "Semantic model") return registry.has(artefactId(loadArtefact(key))) ? loadKindOf(key, type) : null;
    const certified = rows.models.some((model) => model.itemName === row.itemName && model.signature === row.signature);
    return certified ? "semantic_refresh" : null;
  };

  const objects: DraftObject[] = [];
  for (const [id, row] of registry) {
    const role = row.objectRole;
    if (role === "Source") continue;
    const target = targets.get(itemId(row));
    if (!target) throw incompatible(`holds ${id}, but no installation of its item`, `Build ${itemId(row)} again.`);
    const type = OBJECT_TYPES.find((each) => each === row.objectType);
    if (!type || (role !== "Data" && role !== "Shortcut")) continue;
    const key = keyOfRow(row);
    const mirrored = mirrors.has(id);
    objects.push({
      index: 0,
      id,
      key,
      type,
      role,
      target,
      loadKind: role === "Data" && !mirrored ? installedLoadKind(row, key, type) : null,
      static: role === "Data" && statics.has(id),
      mirrored,
      reads: [],
      external: NONE,
      unresolved: NONE,
      upstream: NONE,
      downstream: [],
    });
  }
  objects.sort((left, right) => compareTargets(left.target, right.target) || compareText(left.id, right.id));
  for (const [index, object] of objects.entries()) object.index = index;
  return objects;
}

/** Fabric ignores case in names, and several items may share a target. */
export function collisionsOf(objects: readonly EstateObject[], rows: GraphRows): [EstateObject, EstateObject][] {
  const mirrors = liveMirrors(rows);
  const owners = new Map<string, EstateObject>();
  const collisions: [EstateObject, EstateObject][] = [];
  for (const object of objects) {
    const place = logicalId({ ...object.key, itemName: object.target.itemName });
    const address = `${mirrors.get(object.id) ?? object.type} ${place}`.toLowerCase();
    const owner = owners.get(address);
    if (owner) collisions.push([owner, object]);
    else owners.set(address, object);
  }
  return collisions;
}
