// Builds the dependency graph of a catalogue's objects.

import { derived } from "../../common/derived";
import { groupBy } from "../../common/group-by";
import { compareText } from "../../common/text";
import type { BarrierKind, EstateObject, InstalledGraph, Read } from "../../estate/estate";
import { itemId } from "../../estate/identity";
import type { GraphRows, ReferenceRow } from "./catalogue-rows";
import { recordedObject, resolveReference, type Scope, scopeOf } from "./references";
import { collisionsOf, type DraftObject, installedItems, registeredObjects } from "./registry";
import { RowIndex } from "./row-index";
import { objectRow, type SemanticModelTableRow } from "./rows";

/** A graph's objects, by the columns that name each in the catalogue. */
export const objectsByRow = derived((objects: readonly EstateObject[]) => {
  const index = new RowIndex<EstateObject>();
  for (const object of objects) index.set(objectRow(object.key), object);
  return index;
});

const SOURCE_MODES = new Set(["directLake", "import", "directQuery", "dual"]);

/** A Warehouse reads a Lakehouse through its SQL endpoint, and a Lakehouse reads a Warehouse through OneLake. */
function shortcutBarrier(producer: EstateObject, reader: EstateObject): BarrierKind | null {
  const fromLakehouse = producer.target.itemType === "Lakehouse";
  if (fromLakehouse === (reader.target.itemType === "Lakehouse")) return null;
  return fromLakehouse ? "endpoint_refresh" : "onelake_publication";
}

function modelBarrier(producer: EstateObject, table: SemanticModelTableRow): BarrierKind | null {
  if (table.sourceAccess !== "sql") return null;
  if (producer.target.itemType === "Lakehouse") return "endpoint_refresh";
  return producer.type === "Table" && table.sourceMode === "directLake" ? "onelake_publication" : null;
}

function markUnresolved(consumer: DraftObject, reference: string, because: string): undefined {
  consumer.unresolved = consumer.unresolved.concat({
    code: "dependency_unresolved",
    message: `${consumer.id} reads ${reference}, ${because}.`,
    help: `Install what it reads or remove the reference, then build ${itemId(consumer.key)} again.`,
  });
}

/** Resolves a reference to a read. An external or unresolved reference is recorded on `consumer` instead. */
function readOf(consumer: DraftObject, row: ReferenceRow, scope: Scope): Read | undefined {
  const resolution = resolveReference(row, consumer.key, scope);
  if (resolution.kind === "external") consumer.external = consumer.external.concat(row.reference);
  if (resolution.kind === "unresolved") return markUnresolved(consumer, row.reference, resolution.because);
  if (resolution.kind !== "object") return undefined;
  const { producer, through } = resolution;
  if (producer === consumer) return markUnresolved(consumer, row.reference, "which is itself");
  return {
    producer: producer.index,
    through: through && { key: through.key, target: consumer.target },
    barrier: through && shortcutBarrier(producer, consumer),
  };
}

function modelReadOf(
  model: DraftObject,
  row: ReferenceRow,
  scope: Scope,
  table?: SemanticModelTableRow,
): Read | undefined {
  const recorded = recordedObject(row);
  const producer = recorded && scope.objects.get(recorded);
  if (producer?.id !== row.reference || (producer.type !== "Table" && producer.type !== "View")) {
    return markUnresolved(model, row.reference, "which is not an installed Table or View");
  }
  if (!table || !SOURCE_MODES.has(table.sourceMode ?? "") || (table.sourceAccess ?? "sql") !== "sql") {
    return markUnresolved(
      model,
      row.reference,
      `but the catalogue does not say how its table ${row.objectName} does so`,
    );
  }
  return {
    producer: producer.index,
    through: null,
    barrier: modelBarrier(producer, table),
    sourceMode: table.sourceMode,
  };
}

/**
 * The object that a dependency row belongs to. A semantic model's rows name its tables, so the object name is ignored.
 * A model's rows that have a schema belong to its validations, and do not match the model.
 */
function consumerOf(row: ReferenceRow, byRow: RowIndex<DraftObject>): DraftObject | undefined {
  return byRow.find(row, row.schemaName, row.itemType === "SemanticModel" ? "" : row.objectName);
}

const compareReferences = (left: ReferenceRow, right: ReferenceRow): number =>
  (left.objectName === right.objectName ? 0 : compareText(left.objectName, right.objectName)) ||
  compareText(left.reference, right.reference);

function addReads(rows: GraphRows, objects: readonly DraftObject[]): void {
  const byRow = objectsByRow(objects) as RowIndex<DraftObject>;
  const scope = scopeOf(byRow, rows.shortcuts);
  const modelTables = new Map(rows.modelTables.map((table) => [`${table.itemName}/${table.tableName}`, table]));
  groupBy(rows.dependencies, (row) => consumerOf(row, byRow)).forEach((references, consumer) => {
    if (!consumer) return;
    const reads = references.sort(compareReferences).map((row, at) => {
      const previous = references[at - 1];
      if (previous?.reference === row.reference && previous.objectName === row.objectName) return undefined;
      if (consumer.type !== "Semantic model") return readOf(consumer, row, scope);
      return modelReadOf(consumer, row, scope, modelTables.get(`${row.itemName}/${row.objectName}`));
    });
    consumer.reads = reads.every(isRead) ? reads : reads.filter(isRead);
  });
  for (const { address, source } of scope.shortcuts) {
    const shortcut = byRow.get(address);
    const producer = source && byRow.get(source);
    if (shortcut && producer) shortcut.reads = [{ producer: producer.index, through: null, barrier: null }];
  }
}

const isRead = (read: Read | undefined): read is Read => read !== undefined;

function addEdges(objects: readonly DraftObject[]): void {
  const readers: number[][] = objects.map(() => []);
  for (const object of objects) {
    const producers = object.reads.map(({ producer }) => producer);
    let repeats = false;
    for (const producer of producers) {
      if (readers[producer]?.at(-1) === object.index) repeats = true;
      else readers[producer]?.push(object.index);
    }
    object.upstream = repeats ? [...new Set(producers)] : producers;
  }
  // `slice` frees the spare capacity that `push` left in each array.
  for (const object of objects) object.downstream = readers[object.index]?.slice() ?? [];
}

/** Throws if the catalogue is incomplete, contradicts itself, or has a type or role that Heddle does not know. */
export function installedGraph(rows: GraphRows): InstalledGraph {
  const items = installedItems(rows.installations);
  const objects = registeredObjects(rows, items);
  const byId = new Map<string, DraftObject>();
  for (const object of objects) byId.set(object.id, object);
  addReads(rows, objects);
  addEdges(objects);
  return { items, objects, byId, collisions: collisionsOf(objects, rows) };
}
