// What each name in a declaration stands for.
import { dottedName, itemId, logicalId, nameInItem, type ObjectKey } from "../estate/identity";
import type { Place, Problem } from "../estate/problem";
import type { EngineName, LinkedDeclaration, Mention, Prose, Reference } from "./document";
import { didYouMean, type Remedy } from "./file-reading";
import { BUILT_IN_SCHEMA, BUILT_IN_TABLES, keyIn, moduleName } from "./names";
import type { Entry, Namespace } from "./namespace";

/** Schemas that an engine provides. A name in one is external, unless the project declares it. */
const ENGINE_SCHEMAS = new Set(["information_schema", "pg_catalog", "sys", "temp", "queryinsights", "global_temp"]);
/** Each suggestion compares many names, and a deleted folder can leave thousands of names unresolved. */
const MOST_SUGGESTIONS = 100;

export interface Read {
  readonly entry: Entry;
  readonly place: Place;
}

export interface Resolution extends Pick<LinkedDeclaration, "reads" | "description"> {
  readonly problems: readonly Problem[];
}

/** It remembers what it has followed, so make a new one when the namespace changes. */
export class Resolver {
  private suggestions = 0;
  private readonly borrowed = new Map<string, Borrowed>();

  constructor(
    private readonly names: Namespace,
    readonly engine: EngineName,
  ) {}

  /** The object with exactly this name. */
  find(key: ObjectKey): Entry | undefined {
    const id = logicalId(key);
    return this.names.named(id).find((entry) => entry.id === id);
  }

  /** The object that a name in `reader`'s item stands for. */
  targetOf(reader: ObjectKey, name: Reference["name"]): Entry | undefined {
    if (!name) return undefined;
    const key = keyIn(reader, name.kind === "folder" ? "Files" : "Tables", name);
    if (name.kind === "shortcut") {
      const candidates = [this.find(key), this.find(keyIn(reader, "Files", name))];
      return candidates.find((entry) => entry?.declaration?.definition.kind === "shortcut");
    }
    // DuckDB ignores the case of names, even quoted ones.
    return this.find(key) ?? (this.engine === "duckdb" ? this.names.named(logicalId(key))[0] : undefined);
  }

  /** What must exist before this object: what it reads, or a logical shortcut's target. */
  upstreamOf({ key, declaration }: Entry): Read[] {
    if (!declaration) return [];
    const { definition, references, headerPlaces } = declaration;
    if (definition.kind === "shortcut") {
      const entry = definition.targetType === "Logical" ? this.find(definition.target) : undefined;
      return entry ? [{ entry, place: headerPlaces.target ?? declaration.place }] : [];
    }
    return references.flatMap(({ name, place }) => {
      const entry = this.targetOf(key, name);
      return entry ? [{ entry, place }] : [];
    });
  }

  resolve(entry: Entry): Resolution {
    const { declaration } = entry;
    if (!declaration) return { reads: [], description: null, problems: [] };
    const problems = this.collisionsOf(entry, declaration.place);
    const reads = new Map<string, Resolution["reads"][number]>();
    for (const reference of declaration.references) {
      const target = this.targetOf(entry.key, reference.name);
      const text = target ? spelled(reference, target.key) : reference.text;
      if (!target && !this.isExternal(entry.key, reference)) problems.push(this.unresolved(entry, reference));
      else if (!reads.has(text)) reads.set(text, { reference: { ...reference, text }, target: target?.key ?? null });
    }
    const { definition } = declaration;
    if (definition.kind === "shortcut" && definition.targetType === "Logical" && !this.find(definition.target)) {
      problems.push(this.missing(definition.target, declaration.headerPlaces.target ?? declaration.place, logicalId));
    }
    for (const mention of declaration.mentions) {
      const problem = this.checkMention(entry, mention);
      if (problem) problems.push(problem);
    }
    return { reads: [...reads.values()], description: this.descriptionOf(entry), problems };
  }

  descriptionOf(entry: Entry): string | null {
    const prose = this.proseOf(entry, undefined);
    if (typeof prose !== "object" || prose === null) return prose ?? null;
    return this.follow(prose).text;
  }

  private isExternal(reader: ObjectKey, { name }: Reference): boolean {
    if (!name) return true;
    if (name.kind !== "relation") return false;
    const inShortcut = this.names.schemaShortcutOver(keyIn(reader, "Tables", name)) !== undefined;
    return inShortcut || ENGINE_SCHEMAS.has(name.schema.toLowerCase());
  }

  private collisionsOf(entry: Entry, place: Place): Problem[] {
    const collision = (message: string): Problem[] => [{ code: "collision", message, help: "Rename one.", place }];
    const { id, key } = entry;
    const twin = this.names.named(id).find((other) => other !== entry);
    if (twin?.id === id) return collision(`${nameInItem(key)} is also declared in ${twin.document.path}.`);
    if (twin) return collision(`${nameInItem(key)} and ${nameInItem(twin.key)} differ only by case.`);
    const usual = this.names.usualSchema(key);
    if (usual !== key.schema) return collision(`The schema ${key.schema} differs only by case from ${usual}.`);
    const shortcut = this.names.schemaShortcutOver(key);
    return shortcut && shortcut !== entry ? collision(`The whole schema ${key.schema} is a shortcut.`) : [];
  }

  private unresolved({ key: reader, document }: Entry, reference: Reference): Problem {
    const { name, place } = reference;
    const { kind, ...objectName } = name ?? { kind: "relation", schema: "", object: "" };
    const key = keyIn(reader, kind === "folder" ? "Files" : "Tables", objectName);
    const what = { relation: "Table, View or shortcut", folder: "Folder", shortcut: "shortcut" }[kind];
    const message = `${itemId(reader)} has no ${what} called ${dottedName(key)}.`;
    const problem = { code: "unresolved_reference", message, place };
    if (key.schema === BUILT_IN_SCHEMA) {
      const builtIn = BUILT_IN_TABLES.map((object) => dottedName({ schema: BUILT_IN_SCHEMA, object }));
      return { ...problem, ...didYouMean(dottedName(key), builtIn) };
    }
    if (kind === "folder" && reader.itemType !== "Lakehouse") {
      return { ...problem, help: "Only a Lakehouse has Folders. Move this Table there, and reach it by a shortcut." };
    }
    if (this.suggestions++ >= MOST_SUGGESTIONS) return problem;

    const isNear = ({ key: other }: Entry): boolean =>
      other.itemName === key.itemName && other.itemType === key.itemType;
    const namesakes = this.names.where((other) => other.key.object === key.object);
    const elsewhere = namesakes.find((other) => !isNear(other) && other.key.schema === key.schema);
    if (elsewhere) {
      return {
        ...problem,
        help: `${elsewhere.id} is in another item. Add a shortcut to it in this item's shortcuts.yml.`,
      };
    }
    // Where the schema is real, the slip is in the object's name or in the choice of schema, not in both.
    const schema = this.names.usualSchema(key);
    const neighbours = [
      ...this.names.where((other) => schema === undefined || other.key.schema === schema),
      ...namesakes,
    ]
      .filter((other) => isNear(other) && other.key.area === key.area && other.document !== document)
      .map((other) => dottedName(other.key));
    const otherwise = "Add its document. If it lives outside the project, list what this one needs under Dependencies.";
    const remedy = didYouMean(dottedName(key), neighbours, otherwise);
    const isRespellable = !document.path.endsWith(".py") && /^[\p{L}\d_.]+$/u.test(remedy.suggestion ?? "");
    return { ...problem, ...(isRespellable ? remedy : { help: remedy.help }) };
  }

  private missing(key: ObjectKey, place: Place, spell: (key: ObjectKey) => string): Problem {
    const message = `This project has no ${logicalId(key)}.`;
    return { code: "unresolved_reference", message, ...this.nearestTo(key, spell), place };
  }

  private nearestTo(key: ObjectKey, spell: (key: ObjectKey) => string): Remedy {
    if (this.suggestions++ >= MOST_SUGGESTIONS) return {};
    return didYouMean(
      spell(key),
      Array.from(this.names.entries(), (entry) => spell(entry.key)),
    );
  }

  private checkMention(owner: Entry, mention: Mention): Problem | undefined {
    const { key, column, place } = mention;
    const target = this.find(key);
    if (!target) {
      if (key.schema === BUILT_IN_SCHEMA || this.names.schemaShortcutOver(key)) return undefined;
      const { suggestion: _, ...problem } = this.missing(key, place, logicalId);
      return problem;
    }
    if (column !== undefined && this.proseOf(target, column) === undefined) {
      return { code: "unresolved_reference", message: `${target.id} has no note for the column ${column}.`, place };
    }
    const { description, columnNotes } = owner.declaration ?? {};
    const isBorrowedFrom =
      description === mention || column !== undefined || Object.values(columnNotes ?? {}).includes(mention);
    if (!isBorrowedFrom || !this.follow(mention).loops) return undefined;
    return {
      code: "reference_loop",
      message: "These $ references lead back to themselves.",
      help: "Write the text in one of them.",
      place,
    };
  }

  /** Null where it cannot be known: in a broken document, or outside the project. */
  private proseOf(entry: Entry, column: string | undefined): Prose | null | undefined {
    const { declaration } = entry;
    if (!declaration) return null;
    const { definition, description, columnNotes, place } = declaration;
    if (definition.kind === "shortcut") {
      return definition.targetType === "Logical" ? { key: definition.target, column, place } : null;
    }
    if (column === undefined) return description;
    return Object.hasOwn(columnNotes, column) ? columnNotes[column] : undefined;
  }

  /** The text at the end of a chain of references. Each link is walked once, however many chains share it. */
  private follow(start: Mention): Borrowed {
    const walked = new Set<string>();
    let found: Borrowed | undefined;
    for (let mention = start; !found; ) {
      const link = `${logicalId(mention.key)}[${mention.column ?? ""}]`;
      found = this.borrowed.get(link) ?? (walked.has(link) ? { text: null, loops: true } : undefined);
      walked.add(link);
      const target = this.find(mention.key);
      const prose = target && this.proseOf(target, mention.column);
      if (typeof prose === "object" && prose !== null) mention = prose;
      else found ??= { text: prose ?? null, loops: false };
    }
    for (const link of walked) this.borrowed.set(link, found);
    return found;
  }
}

interface Borrowed {
  readonly text: string | null;
  readonly loops: boolean;
}

function spelled({ text, name }: Reference, target: ObjectKey): string {
  if (!name || (name.schema === target.schema && name.object === target.object)) return text;
  return name.kind === "folder" ? `Files.${moduleName(target)}` : dottedName(target);
}
