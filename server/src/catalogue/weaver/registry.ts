// Which objects a catalogue holds, and which of them load. A catalogue that cannot be trusted is refused here.

import { groupBy } from "../../common/group-by";
import { NOT_DELETED } from "../../common/instant";
import { HeddleError, type Problem } from "../../common/problem";
import { compareText } from "../../common/text";
import { type EstateObject, type LoadKind, type Read, targetOf } from "../../estate/estate";
import { compareTargets, ITEM_TYPES, itemId, type ObjectKey } from "../../estate/identity";
import { type GraphRows, idOfRow, keyOfRow, type RegisteredRow } from "./catalogue-rows";
import { loadArtefact } from "./loads";
import { RowIndex } from "./row-index";
import { type InstallationRow, type MirrorRow, objectRow } from "./rows";

/** An object while its graph is being put together. */
export interface DraftObject extends EstateObject {
  index: number;
  reads: readonly Read[];
  external: readonly string[];
  unresolved: readonly Problem[];
  upstream: readonly number[];
  downstream: readonly number[];
}

const OBJECT_TYPES = ["Table", "View", "Folder", "Schema", "Semantic model"];
const isObjectType = (type: string): type is EstateObject["type"] => OBJECT_TYPES.includes(type);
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

/** A schema shortcut names a whole schema, so its ID has no area and no object. */
function registeredId(row: RegisteredRow): string {
  return row.objectType === "Schema" ? `${itemId(row)}/${row.schemaName}` : idOfRow(row);
}

function faultIn(row: RegisteredRow, rowWithSameKey: RegisteredRow): HeddleError | undefined {
  const { objectType, objectRole, signature } = row;
  if (!STORED_TYPES.has(objectType)) {
    return incompatible(`gives ${registeredId(row)} the unknown type '${objectType}'`, NEWER_WEAVER);
  }
  if (!STORED_ROLES.has(objectRole)) {
    return incompatible(`gives ${registeredId(row)} the unknown role '${objectRole}'`, NEWER_WEAVER);
  }
  if (!signature) return incompatible(`has no signature for ${registeredId(row)}`, `Build ${itemId(row)} again.`);
  if (
    rowWithSameKey.objectType !== objectType ||
    rowWithSameKey.objectRole !== objectRole ||
    rowWithSameKey.signature !== signature
  ) {
    return incompatible(`has conflicting rows for ${registeredId(row)}`, "Remove the wrong row from _.Registry.");
  }
  return undefined;
}

function loadKindOf({ area }: ObjectKey, type: EstateObject["type"]): LoadKind | null {
  if (type === "Folder" && area) return "folder";
  return type === "Table" ? "table" : null;
}

/** A Mirror row stays behind, marked deleted, when its object becomes local. */
function liveMirrors({ mirrors }: GraphRows): RowIndex<MirrorRow> {
  return RowIndex.of(mirrors.filter((row) => row.deletedAt === NOT_DELETED));
}

/** Every object, in the graph's order, with no edges yet. */
export function registeredObjects(rows: GraphRows, items: ReadonlyMap<string, InstallationRow>): DraftObject[] {
  const registry = RowIndex.of(rows.registry);
  const mirrors = liveMirrors(rows);
  const statics = RowIndex.of([...rows.tableDictionary, ...rows.folderDictionary].filter((row) => row.isStatic));
  const bindings = groupBy(
    [...items.values()].map((item) => ({ item, target: targetOf(item) })),
    ({ item }) => item.itemName,
  );

  const installedLoadKind = (row: RegisteredRow, key: ObjectKey, type: EstateObject["type"]): LoadKind | null => {
    if (type !== "Semantic model") return registry.get(loadArtefact(key)) ? loadKindOf(key, type) : null;
    const certified = rows.models.some((model) => model.itemName === row.itemName && model.signature === row.signature);
    return certified ? "model" : null;
  };

  const objects: DraftObject[] = [];
  for (const row of rows.registry) {
    const rowWithSameKey = registry.get(row) ?? row;
    const fault = faultIn(row, rowWithSameKey);
    if (fault) throw fault;
    const { objectRole: role, objectType: type } = row;
    // Keys are not enforced, so a row may be there twice.
    if (role === "Source" || rowWithSameKey !== row) continue;
    const binding = bindings.get(row.itemName)?.find(({ item }) => item.itemType === row.itemType);
    if (!binding) {
      throw incompatible(`holds ${registeredId(row)}, but no installation of its item`, `Build ${itemId(row)} again.`);
    }
    if ((role !== "Data" && role !== "Shortcut") || !isObjectType(type)) continue;
    const key = keyOfRow(row);
    const mirrored = mirrors.get(row) !== undefined;
    objects.push({
      index: 0,
      id: registeredId(row),
      key,
      type,
      role,
      item: binding.item,
      target: binding.target,
      loadKind: role === "Data" && !mirrored ? installedLoadKind(row, key, type) : null,
      static: role === "Data" && statics.get(row) !== undefined,
      mirrored,
      reads: NONE,
      external: NONE,
      unresolved: NONE,
      upstream: NONE,
      downstream: NONE,
    });
  }
  objects.sort((left, right) => compareTargets(left.target, right.target) || compareText(left.id, right.id));
  objects.forEach((object, index) => {
    object.index = index;
  });
  return objects;
}

/** Pairs of objects with the same physical name. Fabric ignores case in names, and several items may share a target. */
export function collisionsOf(objects: readonly EstateObject[], rows: GraphRows): [EstateObject, EstateObject][] {
  const mirrors = liveMirrors(rows);
  const owners = new RowIndex<EstateObject>();
  const collisions: [EstateObject, EstateObject][] = [];
  for (const object of objects) {
    const { key, target, mirrored } = object;
    const address = {
      itemType: target.itemType,
      itemName: target.itemName.toLowerCase(),
      schemaName: `${(mirrored && mirrors.get(objectRow(key))?.physicalType) || object.type}/${key.schema.toLowerCase()}`,
      objectName: key.object.toLowerCase(),
    };
    const owner = owners.get(address);
    if (owner) collisions.push([owner, object]);
    else owners.set(address, object);
  }
  return collisions;
}
