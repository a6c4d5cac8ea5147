import { type Dirent, readdirSync, statSync } from "node:fs";
import { extname, join } from "node:path";
import { Fault } from "../common/file-reading";
import { HeddleError, messageOf, type Problem } from "../common/problem";
import { compareText } from "../common/text";
import type { ObjectKey } from "../estate/identity";
import { findHeader } from "./header-text";
import { DOCUMENT_ITEM_TYPES, type DocumentFormat, isSkipped, locationOf } from "./layout";
import { isValidName, NAME_RULE } from "./names";
import { readText } from "./text";

export interface DocumentListing {
  /** Relative to the project's root, with `/`, sorted. */
  readonly paths: readonly string[];
  /** Item IDs, sorted. */
  readonly items: readonly string[];
  /** Items that cannot be used, and misplaced documents. */
  readonly problems: readonly Problem[];
}

/** An item's folders whose files are never loaded. */
const SUPPORT_FOLDERS = new Set(["lib", "tests", "assumptions", "programmables"]);
const FORMATS: Readonly<Record<string, DocumentFormat>> = { ".sql": "sql", ".py": "py", ".yml": "yml", ".yaml": "yml" };
/** How deep to look for misplaced documents. Symbolic links can make folders nest without end. */
const DEEPEST_MISPLACED = 6;

export function isDocumentPath(path: string): boolean {
  return locationOf(path) !== undefined;
}

/** The key of the object that a file at this path must declare. */
export function keyOfPath(path: string): ObjectKey | null {
  const location = locationOf(path);
  return location?.holds === "object" ? location.key : null;
}

export function listDocumentPaths(root: string): DocumentListing {
  const paths: string[] = [];
  const items: string[] = [];
  const problems: Problem[] = [];

  const entriesOf = (folder: string): { name: string; isFolder: boolean }[] => {
    const isFolder = (entry: Dirent): boolean =>
      entry.isSymbolicLink()
        ? (statSync(join(root, folder, entry.name), { throwIfNoEntry: false })?.isDirectory() ?? false)
        : entry.isDirectory();
    try {
      return readdirSync(join(root, folder), { withFileTypes: true })
        .filter(({ name }) => !isSkipped(name))
        .map((entry) => ({ name: entry.name, isFolder: isFolder(entry) }));
    } catch (error) {
      const message = `This folder cannot be read: ${messageOf(error)}.`;
      problems.push({ code: "unreadable_file", message, place: { file: folder || "." } });
      return [];
    }
  };
  const visitFile = (path: string): void => {
    if (isDocumentPath(path)) paths.push(path);
    else if (hasHeader(root, path)) problems.push(misplaced(path));
  };
  const visitFolder = (folder: string, depth: number): void => {
    for (const { name, isFolder } of entriesOf(folder)) {
      if (!isFolder) visitFile(`${folder}/${name}`);
      else if (depth < DEEPEST_MISPLACED && !(depth === 0 && SUPPORT_FOLDERS.has(name))) {
        visitFolder(`${folder}/${name}`, depth + 1);
      }
    }
  };

  for (const { name: type, isFolder } of entriesOf("")) {
    const itemType = DOCUMENT_ITEM_TYPES.find((each) => each.toLowerCase() === type.toLowerCase());
    if (!isFolder) visitFile(type);
    if (!isFolder || !itemType) continue;
    for (const { name, isFolder } of entriesOf(type)) {
      const path = `${type}/${name}`;
      const fault = isFolder && type === itemType ? itemFault(path, name, items) : undefined;
      if (fault) problems.push({ code: "invalid_item", ...fault, place: { file: path } });
      else if (!isFolder) visitFile(path);
      else {
        if (type === itemType) items.push(path);
        visitFolder(path, 0);
      }
    }
  }
  return { paths: paths.sort(compareText), items: items.sort(compareText), problems };
}

function itemFault(id: string, name: string, others: readonly string[]): Omit<Problem, "code"> | undefined {
  if (!isValidName(name)) return { message: `${name} cannot be an item's name.`, help: NAME_RULE };
  if (id === "Warehouse/_weaver") return { message: `${id} is reserved for the catalogue.`, help: "Rename it." };
  const twin = others.find((other) => other.toLowerCase() === id.toLowerCase());
  return twin === undefined ? undefined : { message: `${id} and ${twin} differ only by case.`, help: "Rename one." };
}

function hasHeader(root: string, path: string): boolean {
  const format = FORMATS[extname(path).toLowerCase()];
  if (!format) return false;
  try {
    const text = readText(root, path);
    const header = findHeader(text, format);
    return header !== undefined && /^[ \t]*(Table|View|Folder) ID:/m.test(text.slice(header.start, header.end));
  } catch (error) {
    // A file whose header cannot be read is not treated as a document.
    if (error instanceof HeddleError || error instanceof Fault) return false;
    throw error;
  }
}

function misplaced(path: string): Problem {
  return {
    code: "misplaced_document",
    message: "This file has a document's header, but no document is read from here.",
    help:
      "A document is Warehouse/ITEM/S.O.sql, Lakehouse/ITEM/Tables/S.O.sql or Lakehouse/ITEM/Files/S.O.yml, " +
      "spelled in that case; .yml may stand for .sql. To set a file aside, move it into a folder called _ignore.",
    place: { file: path, line: 1, column: 1 },
  };
}
