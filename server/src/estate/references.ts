// What a stored `Dependency reference` names. The catalogue keeps it as authored, so it is resolved on each read.
import { idOfRow, keyOfRow, type ReferenceRow, type ShortcutLinkRow, schemaId } from "./catalogue-rows";
import type { EstateObject } from "./estate";
import { type Area, type ItemKey, itemId, keyFromStored, logicalId, type ObjectKey } from "./identity";

export interface Shortcut {
  readonly id: string;
  readonly key: ObjectKey;
  /** The logical ID that it stands for. A physical shortcut has none. */
  readonly source: string | null;
}

/** What references can name. */
export interface Scope {
  readonly objects: ReadonlyMap<string, EstateObject>;
  readonly logicalShortcuts: ReadonlyMap<string, Shortcut>;
  /** By item and the name that Python imports, such as `Lakehouse/Gold/Raw__Airport`. */
  readonly importableShortcuts: ReadonlyMap<string, Shortcut>;
}

export type Resolution =
  | { readonly kind: "object"; readonly producer: EstateObject; readonly through: Shortcut | null }
  | { readonly kind: "external" | "ignored" }
  /** `because` completes "It reads X, …". */
  | { readonly kind: "unresolved"; readonly because: string };

const unresolved = (because: string): Resolution => ({ kind: "unresolved", because });

function storedId(type: string, itemName: string, schemaName: string, objectName: string): string {
  return logicalId(keyFromStored({ itemType: type as ItemKey["itemType"], itemName }, schemaName, objectName));
}

export function scopeOf(objects: Scope["objects"], rows: readonly ShortcutLinkRow[]): Scope {
  const logicalShortcuts = new Map<string, Shortcut>();
  const importableShortcuts = new Map<string, Shortcut>();
  for (const row of rows) {
    const wholeSchema = row.shortcutType === "Schema";
    const isLogical = row.targetType === "Logical";
    const objectName = wholeSchema ? row.schemaName : row.objectName;
    if (!objectName || (isLogical && !row.targetObjectName)) continue;
    const key = keyOfRow({ ...row, objectName });
    const shortcut = {
      id: wholeSchema ? schemaId(row, row.schemaName) : idOfRow({ ...row, objectName }),
      key,
      source: isLogical
        ? storedId(row.targetItemType, row.targetItemName, row.targetSchemaName, row.targetObjectName ?? "")
        : null,
    };
    if (isLogical) logicalShortcuts.set(shortcut.id, shortcut);
    importableShortcuts.set(`${itemId(row)}/${wholeSchema ? key.schema : `${key.schema}__${key.object}`}`, shortcut);
  }
  return { objects, logicalShortcuts, importableShortcuts };
}

function direct(producer: EstateObject | undefined): Resolution | undefined {
  return producer && { kind: "object", producer, through: null };
}

function through(shortcut: Shortcut, scope: Scope): Resolution {
  if (shortcut.source === null) return direct(scope.objects.get(shortcut.id)) ?? { kind: "external" };
  const producer = scope.objects.get(shortcut.source);
  return producer
    ? { kind: "object", producer, through: shortcut }
    : unresolved(`a shortcut to ${shortcut.source}, which is not installed`);
}

function asRelation(reference: string, consumer: ObjectKey, scope: Scope): Resolution {
  const dot = reference.indexOf(".");
  if (dot === -1) return unresolved("which is not of the form Schema.Object");
  if (reference.includes(".", dot + 1)) return { kind: "external" };
  const item = itemId(consumer);
  const id = consumer.area ? `${item}/Tables/${reference}` : `${item}/${reference}`;
  const shortcut = scope.logicalShortcuts.get(id);
  if (shortcut) return through(shortcut, scope);
  const producer = scope.objects.get(id) ?? scope.objects.get(`${item}/Files/${reference}`);
  return direct(producer) ?? unresolved(`which is not installed in ${item}`);
}

function asImport(reference: string, consumer: ObjectKey, scope: Scope): Resolution {
  const item = itemId(consumer);
  if (reference.startsWith("shortcuts.")) {
    const shortcut = scope.importableShortcuts.get(`${item}/${reference.slice("shortcuts.".length)}`);
    return shortcut ? through(shortcut, scope) : unresolved(`but ${item} has no such shortcut`);
  }
  const leadingDots = reference.search(/[^.]|$/);
  const package_ = consumer.area ? [consumer.area] : [];
  if (leadingDots > package_.length + 1) return { kind: "ignored" };
  const path = [...(leadingDots === 1 ? package_ : []), ...reference.split(".").filter(Boolean)];
  const [, schema, object] = /^(.+?)__(.+)$/.exec(path.at(-1) ?? "") ?? [];
  if (path[0] === "lib" || !schema || !object) return { kind: "ignored" };
  if (path.length !== 2 || (path[0] !== "Tables" && path[0] !== "Files")) {
    return unresolved("an import from neither Tables nor Files");
  }
  const id = logicalId({ ...consumer, area: consumer.area && (path[0] as Area), schema, object });
  return direct(scope.objects.get(id)) ?? unresolved(`but ${id} is not installed`);
}

const IMPORT = /^(?:\.|shortcuts\.|[^.]*__[^.]*$|(?:Tables|Files|lib)\..*__)/;

/** The logical ID that the build found the reference to name, where it recorded one. */
export function recordedId(row: ReferenceRow): string | undefined {
  const { referencedItemType: type, referencedItemName: name } = row;
  if (!type || !name) return undefined;
  return storedId(type, name, row.referencedSchemaName ?? "", row.referencedObjectName ?? "");
}

function landsOn(id: string, resolution: Resolution): boolean {
  return resolution.kind === "object" && (resolution.producer.id === id || resolution.through?.id === id);
}

/** `Tables.A__B` may be an import or a table in a schema called Tables. What the build recorded decides. */
export function resolveReference(row: ReferenceRow, consumer: ObjectKey, scope: Scope): Resolution {
  const [likelier, other] = IMPORT.test(row.reference) ? [asImport, asRelation] : [asRelation, asImport];
  const resolution = likelier(row.reference, consumer, scope);
  const recorded = recordedId(row);
  if (recorded === undefined || landsOn(recorded, resolution)) return resolution;
  const alternative = other(row.reference, consumer, scope);
  if (landsOn(recorded, alternative)) return alternative;
  return resolution.kind === "object" ? unresolved(`which no longer names ${recorded}`) : resolution;
}
