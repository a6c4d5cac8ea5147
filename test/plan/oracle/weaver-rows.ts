import type { CatalogueRows } from "../../../server/src/catalogue/weaver/catalogue-rows";
import * as tables from "../../../server/src/catalogue/weaver/tables";
import { type Instant, isoText } from "../../../server/src/common/instant";
import { itemId } from "../../../server/src/estate/identity";

const TABLES = {
  installations: tables.INSTALLATION,
  registry: tables.REGISTRY,
  dependencies: tables.DEPENDENCY,
  shortcuts: tables.SHORTCUT,
  tableDictionary: tables.TABLE_DICTIONARY,
  folderDictionary: tables.FOLDER_DICTIONARY,
  models: tables.SEMANTIC_MODEL,
  modelTables: tables.SEMANTIC_MODEL_TABLE,
  mirrors: tables.MIRROR,
  statuses: tables.LOAD_STATUS,
};

const WORDS = ["objectType", "objectRole", "shortcutType", "targetType", "physicalType", "result"];
const snakeCase = (text: string) => text.toLowerCase().replaceAll(" ", "_");

/** Catalogue rows as Weaver's `Catalogue.from_mapping` takes them: by item, and in its internal spellings. */
export function weaverMapping(rows: CatalogueRows) {
  const items: Record<string, Record<string, object[]>> = {};
  for (const [name, table] of Object.entries(TABLES)) {
    for (const row of rows[name as keyof typeof TABLES]) {
      const cells = Object.entries(table.columns).map(([field, column]) => {
        const value = (row as unknown as Record<string, string | null>)[field] ?? null;
        const instant = value &&
          column.type === "instant" && { $weaver_type: "datetime", value: isoText(value as Instant) };
        return [
          snakeCase(column.formerName ?? column.name),
          instant || (value && WORDS.includes(field) ? snakeCase(value) : value),
        ];
      });
      const item = items[itemId(row)] ?? {};
      items[itemId(row)] = item;
      item[table.name] ??= [];
      item[table.name]?.push(Object.fromEntries(cells));
    }
  }
  return { format_version: 1, items: Object.entries(items).map(([item, tables]) => ({ item, tables })) };
}

const storedWord = (word: string) => word.replace(/^./, (first) => first.toUpperCase()).replaceAll("_", " ");

/** The other way, for rows that Weaver made. They hold no instants. */
export function rowsFromWeaver({ items }: ReturnType<typeof weaverMapping>): CatalogueRows {
  const converted = Object.entries(TABLES).map(([name, table]) => {
    const rows = items.flatMap(({ tables }) => (tables[table.name] ?? []) as Record<string, string>[]);
    const cellsOf = (row: Record<string, string>) =>
      Object.entries(table.columns).map(([field, column]) => {
        const value = row[snakeCase(column.formerName ?? column.name)] ?? null;
        return [field, value && WORDS.includes(field) ? storedWord(value) : value];
      });
    return [name, rows.map((row) => Object.fromEntries(cellsOf(row)))];
  });
  return Object.fromEntries(converted);
}
