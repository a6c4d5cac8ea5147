// Every name that a project's documents declare. Documents come and go one at a time, so an edit costs only its own.
import { itemId, logicalId, type ObjectKey, storedSchema } from "../estate/identity";
import type { Declaration, Document } from "./document";

export interface Entry {
  readonly id: string;
  /** The ID in lower case. */
  readonly folded: string;
  readonly key: ObjectKey;
  readonly document: Document;
  /** Undefined for a document too broken to declare the object that its file's name promises. */
  readonly declaration: Declaration | undefined;
}

/** Values by key, with those of one key in path order, so that the same one comes first however they arrived. */
class Shelves {
  private readonly shelves = new Map<string, Entry[]>();

  get(key: string): readonly Entry[] {
    return this.shelves.get(key) ?? [];
  }

  add(key: string, entry: Entry): void {
    const shelf = this.shelves.get(key);
    if (!shelf) this.shelves.set(key, [entry]);
    else shelf.splice(shelf.findLastIndex(({ document }) => document.path <= entry.document.path) + 1, 0, entry);
  }

  remove(key: string, entry: Entry): void {
    const shelf = this.shelves.get(key) ?? [];
    shelf.splice(shelf.indexOf(entry), 1);
    if (shelf.length === 0) this.shelves.delete(key);
  }
}

const schemaId = (key: ObjectKey): string => `${itemId(key)}/${storedSchema(key)}`.toLowerCase();

export function isSchemaShortcut({ declaration }: Entry): boolean {
  return declaration?.definition.kind === "shortcut" && declaration.definition.shortcutType === "Schema";
}

export class Namespace {
  private readonly byPath = new Map<string, { readonly document: Document; readonly entries: readonly Entry[] }>();
  private readonly byName = new Shelves();
  private readonly bySchema = new Shelves();

  constructor(documents: Iterable<Document> = []) {
    for (const document of documents) this.set(document);
  }

  set(document: Document): void {
    this.delete(document.path);
    const entryFor = (key: ObjectKey, declaration?: Declaration): Entry => {
      const id = logicalId(key);
      return { id, folded: id.toLowerCase(), key, document, declaration };
    };
    const entries = document.declarations.map((declaration) => entryFor(declaration.definition.key, declaration));
    if (entries.length === 0 && document.key) entries.push(entryFor(document.key));
    this.byPath.set(document.path, { document, entries });
    for (const entry of entries) {
      this.byName.add(entry.folded, entry);
      this.bySchema.add(schemaId(entry.key), entry);
    }
  }

  delete(path: string): void {
    for (const entry of this.entriesAt(path)) {
      this.byName.remove(entry.folded, entry);
      this.bySchema.remove(schemaId(entry.key), entry);
    }
    this.byPath.delete(path);
  }

  documentAt(path: string): Document | undefined {
    return this.byPath.get(path)?.document;
  }

  entriesAt(path: string): readonly Entry[] {
    return this.byPath.get(path)?.entries ?? [];
  }

  *documents(): Iterable<Document> {
    for (const { document } of this.byPath.values()) yield document;
  }

  *entries(): Iterable<Entry> {
    for (const { entries } of this.byPath.values()) yield* entries;
  }

  /** The first few entries whose ID holds this text, in any case. */
  search(text: string, most: number, fits: (entry: Entry) => boolean = () => true): Entry[] {
    const wanted = text.toLowerCase();
    const found: Entry[] = [];
    for (const { entries } of this.byPath.values()) {
      for (const entry of entries) {
        if (entry.folded.includes(wanted) && fits(entry) && found.push(entry) === most) return found;
      }
    }
    return found;
  }

  /** Whatever has this name in any case. More than one is a collision. */
  named(key: ObjectKey): readonly Entry[] {
    return this.byName.get(logicalId(key).toLowerCase());
  }

  /** Whatever is in this key's schema, spelled in any case. */
  inSchemaOf(key: ObjectKey): readonly Entry[] {
    return this.bySchema.get(schemaId(key));
  }

  /** The shortcut that brings in this key's whole schema, if there is one. */
  schemaShortcutOver(key: ObjectKey): Entry | undefined {
    return this.named({ ...key, object: key.schema }).find(isSchemaShortcut);
  }
}
