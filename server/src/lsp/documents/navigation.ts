import { type Location, type SymbolInformation, SymbolKind } from "vscode-languageserver/node";
import { itemId, nameInItem } from "../../estate/identity";
import type { Entry } from "../../project/namespace";
import { readText } from "../../project/text";
import { locationOf, type OpenFile } from "../open-file";
import type { OpenProject } from "../open-project";
import { namedBy, objectAt } from "./occurrences";
import { indexOf } from "./project-index";

const MOST_SYMBOLS = 200;

const SYMBOL_KINDS = {
  table: SymbolKind.Struct,
  view: SymbolKind.Interface,
  folder: SymbolKind.Package,
  shortcut: SymbolKind.Variable,
};

function locationOfEntry({ root }: OpenProject, { declaration, document }: Entry): Location {
  return locationOf(root, declaration?.place ?? { file: document.path });
}

export function definitions(file: OpenFile, offset: number): Location[] {
  const found = objectAt(file, offset);
  return found && file.project ? [locationOfEntry(file.project, found.entry)] : [];
}

/** A cheap filter, so that a search for references resolves only the few documents that could match. */
function mayName({ declaration }: Entry, object: string): boolean {
  if (!declaration) return false;
  const { definition, references, mentions } = declaration;
  return (
    (definition.kind === "shortcut" && definition.target.object.toLowerCase() === object) ||
    references.some(({ name }) => name?.object.toLowerCase() === object) ||
    mentions.some(({ key }) => key.object.toLowerCase() === object)
  );
}

export async function references(file: OpenFile, offset: number): Promise<Location[]> {
  const { project } = file;
  const wanted = objectAt(file, offset)?.entry;
  if (!project || !wanted) return [];
  const index = indexOf(project.files);
  await index.settle();
  const open = project.files.openTexts();
  const object = wanted.key.object.toLowerCase();
  return index.names
    .where((entry) => entry.id === wanted.id || mayName(entry, object))
    .flatMap((entry) => {
      const { path } = entry.document;
      const text = entry.declaration && path.endsWith(".sql") ? (open.get(path) ?? readText(project.root, path)) : "";
      return namedBy(entry, index.resolver, text);
    })
    .filter(({ target }) => target.id === wanted.id)
    .map(({ place }) => locationOf(project.root, place));
}

export function symbols(project: OpenProject, query: string): SymbolInformation[] {
  const index = indexOf(project.files);
  return index.names.search(query, MOST_SYMBOLS).map((found) => {
    const entry = index.declared(found);
    return {
      name: nameInItem(entry.key),
      containerName: itemId(entry.key),
      kind: SYMBOL_KINDS[entry.declaration?.definition.kind ?? "table"],
      location: locationOfEntry(project, entry),
    };
  });
}
