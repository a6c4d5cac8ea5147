// Which files of a project are documents, and each one's location: what its path says that it declares.
import type { Area, ItemKey, ObjectKey } from "../estate/identity";
import { keyIn, parseObjectName } from "./names";

export type DocumentFormat = "sql" | "yml" | "py";

export type ObjectKind = "table" | "view" | "folder";

export interface ObjectLocation {
  readonly holds: "object";
  readonly item: ItemKey;
  readonly area: Area;
  readonly format: DocumentFormat;
  /** Null if the file's name is not a valid object name. */
  readonly key: ObjectKey | null;
}

export type DocumentLocation =
  | ObjectLocation
  | { readonly holds: "shortcuts"; readonly item: ItemKey; readonly format: DocumentFormat }
  | { readonly holds: "schema"; readonly item: ItemKey; readonly schema: string };

export const DOCUMENT_ITEM_TYPES = ["Lakehouse", "Warehouse"] as const;

/** The kinds of object allowed at a location, the most usual first. */
export function kindsAt({ area, format }: ObjectLocation): ObjectKind[] {
  if (area === "Files") return format === "sql" ? [] : ["folder"];
  return format === "sql" ? ["table", "view"] : ["table"];
}

/** Hidden names cover `.git`, `.venv`, caches, and the copies that editors and macOS leave beside a file. */
export function isSkipped(name: string): boolean {
  return name.startsWith(".") || name === "_ignore" || name === "__pycache__" || name === "__init__.py";
}

/** What a file at this path holds, if it is a document. The path is relative to the project's root, with `/`. */
export function locationOf(path: string): DocumentLocation | undefined {
  const [type, itemName, ...rest] = path.split("/");
  const itemType = DOCUMENT_ITEM_TYPES.find((each) => each === type);
  const name = rest.pop();
  if (!itemType || !itemName || !name || rest.length > 1 || isSkipped(itemName) || isSkipped(name)) return undefined;
  const dot = name.lastIndexOf(".");
  const [stem, format] = [name.slice(0, dot), name.slice(dot + 1)];
  if (dot === -1 || (format !== "sql" && format !== "yml" && format !== "py")) return undefined;

  const item = { itemType, itemName };
  const [folder] = rest;
  if (folder === "schemas") return format === "yml" ? { holds: "schema", item, schema: stem } : undefined;
  if (folder === undefined && stem === "shortcuts" && format !== "sql") return { holds: "shortcuts", item, format };
  const area = itemType === "Warehouse" ? folder === undefined && "Tables" : folder;
  if (area !== "Tables" && area !== "Files") return undefined;
  // Other tools keep their own YAML and scripts beside a Warehouse's documents.
  if (format === "yml" ? !stem.includes(".") : format === "py" && itemType === "Warehouse") return undefined;
  const objectName = parseObjectName(stem, format === "py" ? "__" : ".");
  return { holds: "object", item, area, format, key: objectName ? keyIn(item, area, objectName) : null };
}
