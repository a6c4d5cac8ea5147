import type { ItemKey } from "../../estate/identity";
import type { ObjectRow } from "./rows";

type Level<Value> = Map<string, Value>;

function below<Value>(level: Level<Level<Value>>, name: string): Level<Value> {
  let next = level.get(name);
  if (!next) {
    next = new Map();
    level.set(name, next);
  }
  return next;
}

/** An older catalogue stores a Lakehouse table's schema as `Raw` instead of `Tables/Raw`. */
function withArea({ itemType }: ItemKey, schemaName: string): string {
  return itemType === "Lakehouse" && !schemaName.includes("/") ? `Tables/${schemaName}` : schemaName;
}

/**
 * A map keyed by the four columns that name an object. It nests maps, because building an ID string for each row would
 * take most of the time of a cold read.
 */
export class RowIndex<Value> {
  private readonly values: Level<Level<Level<Level<Value>>>> = new Map();

  static of<Row extends ObjectRow>(rows: readonly Row[]): RowIndex<Row> {
    const index = new RowIndex<Row>();
    for (const row of rows) index.set(row, row);
    return index;
  }

  get(row: ObjectRow): Value | undefined {
    return this.find(row, row.schemaName, row.objectName);
  }

  find(item: ItemKey, schemaName: string, objectName: string): Value | undefined {
    return this.values.get(item.itemType)?.get(item.itemName)?.get(withArea(item, schemaName))?.get(objectName);
  }

  set(row: ObjectRow, value: Value): void {
    const schemas = below(below(this.values, row.itemType), row.itemName);
    below(schemas, withArea(row, row.schemaName)).set(row.objectName, value);
  }
}
