// Joins a catalogue's objects by what they read.
import { type GraphRows, idOfRow, type ReferenceRow } from "./catalogue-rows";
import type { BarrierKind, EstateObject, InstalledGraph } from "./estate";
import { compareText, itemId } from "./identity";
import { recordedId, resolveReference, type Scope, scopeOf } from "./references";
import { collisionsOf, type DraftObject, installedItems, registeredObjects } from "./registry";
import type { SemanticModelTableRow } from "./rows";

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

function markUnresolved(consumer: DraftObject, reference: string, because: string): void {
  consumer.unresolved = consumer.unresolved.concat({
    code: "dependency_unresolved",
    message: `${consumer.id} reads ${reference}, ${because}.`,
    help: `Install what it reads or remove the reference, then build ${itemId(consumer.key)} again.`,
  });
}

function addRead(consumer: DraftObject, row: ReferenceRow, scope: Scope): void {
  const resolution = resolveReference(row, consumer.key, scope);
  if (resolution.kind === "external") consumer.external = consumer.external.concat(row.reference);
  if (resolution.kind === "unresolved") markUnresolved(consumer, row.reference, resolution.because);
  if (resolution.kind !== "object") return;
  const { producer, through } = resolution;
  if (producer === consumer) {
    markUnresolved(consumer, row.reference, "which is itself");
  } else {
    consumer.reads.push({
      producer: producer.index,
      through: through && { key: through.key, target: consumer.target },
      barrier: through && shortcutBarrier(producer, consumer),
    });
  }
}

function addModelRead(model: DraftObject, row: ReferenceRow, scope: Scope, table?: SemanticModelTableRow): void {
  const producer = scope.objects.get(row.reference);
  if (producer?.type !== "Table" && producer?.type !== "View") {
    markUnresolved(model, row.reference, "which is not an installed Table or View");
  } else if (
    recordedId(row) !== producer.id ||
    !table ||
    !SOURCE_MODES.has(table.sourceMode ?? "") ||
    (table.sourceAccess ?? "sql") !== "sql"
  ) {
    markUnresolved(model, row.reference, `but the catalogue does not say how its table ${row.objectName} does so`);
  } else {
    const barrier = modelBarrier(producer, table);
    model.reads.push({ producer: producer.index, through: null, barrier, sourceMode: table.sourceMode });
  }
}

const compareReferences = (left: ReferenceRow, right: ReferenceRow): number =>
  compareText(left.objectName, right.objectName) || compareText(left.reference, right.reference);

/** Each object's Dependency rows, in order and without repeats. Those of validations and Reports are dropped. */
function referencesByConsumer(
  dependencies: readonly ReferenceRow[],
  byId: ReadonlyMap<string, DraftObject>,
): Map<DraftObject, ReferenceRow[]> {
  const grouped = new Map<DraftObject, ReferenceRow[]>();
  for (const row of dependencies) {
    const ofModel = row.itemType === "SemanticModel" && row.schemaName === "";
    const consumer = byId.get(ofModel ? itemId(row) : idOfRow(row));
    if (!consumer) continue;
    const rows = grouped.get(consumer);
    if (rows) rows.push(row);
    else grouped.set(consumer, [row]);
  }
  for (const [consumer, rows] of grouped) {
    if (rows.length === 1) continue;
    rows.sort(compareReferences);
    grouped.set(
      consumer,
      rows.filter((row, at) => at === 0 || compareReferences(rows[at - 1] ?? row, row) !== 0),
    );
  }
  return grouped;
}

/** Throws for a catalogue that is incomplete, contradicts itself or holds words that Heddle does not know. */
export function installedGraph(rows: GraphRows): InstalledGraph {
  const items = installedItems(rows.installations);
  const objects = registeredObjects(rows, items);
  const byId = new Map<string, DraftObject>();
  for (const object of objects) byId.set(object.id, object);
  const scope = scopeOf(byId, rows.shortcuts);
  const modelTables = new Map(rows.modelTables.map((table) => [`${table.itemName}/${table.tableName}`, table]));

  for (const [consumer, references] of referencesByConsumer(rows.dependencies, byId)) {
    for (const row of references) {
      if (consumer.type !== "Semantic model") addRead(consumer, row, scope);
      else addModelRead(consumer, row, scope, modelTables.get(`${row.itemName}/${row.objectName}`));
    }
  }
  for (const { id, source } of scope.logicalShortcuts.values()) {
    const producer = byId.get(source ?? "");
    if (producer) byId.get(id)?.reads.push({ producer: producer.index, through: null, barrier: null });
  }
  for (const object of objects) {
    const upstream: number[] = [];
    for (const { producer } of object.reads) {
      const readers = objects[producer]?.downstream;
      if (readers?.at(-1) === object.index) continue;
      readers?.push(object.index);
      upstream.push(producer);
    }
    object.upstream = upstream;
  }
  return { items, objects, byId, collisions: collisionsOf(objects, rows) };
}
