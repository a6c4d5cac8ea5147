// How objects are named in file names and headers.
import { type Area, type ItemKey, type ObjectKey, type ObjectName, parseItemId } from "../estate/identity";

/** Weaver's catalogue, whose tables every item can read. */
export const BUILT_IN_SCHEMA = "_";
export const BUILT_IN_TABLES = ["Bookmark", "Installation", "LoadStatistic", "LoadStatus", "Log", "Run", "TestStatus"];

export const NAME_RULE = "A name cannot be empty, start or end with a space, or hold / \\ . or :.";

export function isValidName(name: string): boolean {
  return name !== "" && name === name.trim() && !/[/\\.:\p{Cc}]/u.test(name);
}

/** Parses `S.O`, or `S__O` if the separator is `__`. Splits at the first separator. */
export function parseObjectName(text: string, separator = "."): ObjectName | undefined {
  const at = text.indexOf(separator);
  const [schema, object] = [text.slice(0, at), text.slice(at + separator.length)];
  return at !== -1 && isValidName(schema) && isValidName(object) ? { schema, object } : undefined;
}

/** `S__O`, as Python names an object. */
export function moduleName({ schema, object }: ObjectName): string {
  return `${schema}__${object}`;
}

/** Why an object cannot be declared in this schema, if it cannot. */
export function schemaFault(schema: string): string | undefined {
  if (schema === BUILT_IN_SCHEMA || schema.toLowerCase() === "_heddle") {
    return `The schema ${schema} is reserved for the catalogue.`;
  }
  return schema.includes("__") ? "A schema's name cannot hold two underscores in a row." : undefined;
}

/** Only a Lakehouse has areas, so a Warehouse key's area is null, except `Files`, which then matches no object. */
export function keyIn({ itemType, itemName }: ItemKey, area: Area, { schema, object }: ObjectName): ObjectKey {
  return { itemType, itemName, area: itemType === "Lakehouse" || area === "Files" ? area : null, schema, object };
}

/** `Type/Item/[Area/]S.O`, or within a `home` item just `[Area/]S.O`. The area is `Tables` unless it is given. */
export function parseIdentity(text: string, home?: ItemKey): ObjectKey | undefined {
  const parts = text.split("/");
  const name = parseObjectName(parts.pop() ?? "");
  const item = parts.length >= 2 ? parseItemId(parts.splice(0, 2).join("/")) : home;
  const [area = "Tables", ...rest] = parts;
  return name && item && rest.length === 0 && (area === "Tables" || area === "Files")
    ? keyIn(item, area, name)
    : undefined;
}
