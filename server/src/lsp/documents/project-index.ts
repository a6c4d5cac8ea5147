// A project's names and problems, kept in step with the editor one document at a time.

import { derived } from "../../common/derived";
import type { Problem } from "../../common/problem";
import { Ancestry, cycleProblem } from "../../project/cycles";
import { isDocumentPath, keyOfPath } from "../../project/discover";
import { type Entry, Namespace } from "../../project/namespace";
import { outlineOf, outlineOfUnread } from "../../project/outline";
import { Resolver } from "../../project/resolver";
import { giveWay } from "../pacing";
import type { ProjectFiles } from "../project-files";

/** Work on the whole project stops this often, so that a keystroke waits no longer. */
const SLICE_MILLISECONDS = 4;

/** All that other documents can see of this one. Most keystrokes leave it alone. */
function facadeOf(names: Namespace, path: string): string {
  const document = names.documentAt(path);
  const hidesNames = document?.key === null && document.problems.length > 0;
  return (
    hidesNames +
    JSON.stringify(
      names.entriesAt(path).map(({ id, declaration }) => {
        const { definition, description, columnNotes = {} } = declaration ?? {};
        const prose = [description, ...Object.values(columnNotes)];
        const borrowed = prose.map((each) => (each && typeof each === "object" ? [each.key, each.column] : null));
        return [
          id,
          definition?.kind === "shortcut" ? definition : definition?.kind,
          Object.keys(columnNotes),
          borrowed,
        ];
      }),
    )
  );
}

function referencesOf(entries: readonly Entry[]): string {
  return JSON.stringify(entries.map(({ declaration }) => declaration?.references.map(({ text }) => text)));
}

export class ProjectIndex {
  private namespace: Namespace | undefined;
  private currentResolver: Resolver | undefined;
  /** Paths that have changed since the namespace took them in. */
  private readonly changed = new Set<string>();
  private readonly unread = new Set<string>();
  /** Paths whose problems may no longer be those in `problems`. */
  private readonly unchecked = new Set<string>();
  private facadeChanged = false;
  private readonly problems = new Map<string, readonly Problem[]>();
  /** Every cycle passes through one of these paths: it was in a cycle, or its references have changed. */
  private cycleSuspects = new Set<string>();
  /** By path, the cycles through its objects. They last until any references change. */
  private readonly ownCycles = new Map<string, Entry[][]>();

  constructor(private readonly files: ProjectFiles) {
    files.onChange((path) => {
      if (path === undefined) this.namespace = undefined;
      else this.changed.add(path);
    });
  }

  /** Every name. The documents behind some may be unread: see `declared`. */
  get names(): Namespace {
    const names = this.namespace ?? this.start();
    for (const path of this.changed) this.takeIn(names, path);
    return names;
  }

  get resolver(): Resolver {
    const { names } = this;
    this.currentResolver ??= new Resolver(names, this.files.engine);
    return this.currentResolver;
  }

  /** The objects of one document, which is read now if it has not been. */
  entriesAt(path: string): readonly Entry[] {
    const { names } = this;
    if (this.unread.has(path)) this.takeIn(names, path);
    return names.entriesAt(path);
  }

  /** The same entry, with its document read. */
  declared(entry: Entry): Entry {
    return this.entriesAt(entry.document.path).find(({ id }) => id === entry.id) ?? entry;
  }

  /** One document's problems, with any cycle that it is part of. */
  problemsAt(path: string): Problem[] {
    const entries = this.entriesAt(path);
    // A resolver offers only so many suggestions, and the project's other problems may have used them up.
    const resolver = new Resolver(this.names, this.files.engine);
    const cycles = this.ownCycles.get(path) ?? cyclesThrough(entries, resolver);
    this.ownCycles.set(path, cycles);
    const placed = cycles.map((members) => members.map((member) => this.declared(member)));
    return [...this.check(path, resolver), ...placed.map((members) => cycleProblem(members, resolver))];
  }

  /** Resolves once every document has been read and checked. */
  async settle(): Promise<void> {
    for (let sliceEnd = 0; this.step(); ) {
      if (performance.now() < sliceEnd) continue;
      await giveWay();
      sliceEnd = performance.now() + SLICE_MILLISECONDS;
    }
  }

  /** What a build would refuse, apart from the listing's problems. */
  async allProblems(): Promise<Problem[]> {
    await this.settle();
    const { names, resolver } = this;
    const ancestry = new Ancestry(
      [...this.cycleSuspects].flatMap((path) => names.entriesAt(path)),
      resolver,
    );
    const tangles = ancestry.tangles();
    this.cycleSuspects = new Set(tangles.flat().map(({ document }) => document.path));
    const cycles = tangles.map((tangle) => cycleProblem(ancestry.cycleIn(tangle), resolver));
    return [...this.problems.values(), cycles].flat();
  }

  private start(): Namespace {
    const names = new Namespace();
    for (const kept of [this.unread, this.unchecked, this.problems, this.cycleSuspects, this.ownCycles]) kept.clear();
    for (const path of this.files.listing().paths) {
      const key = keyOfPath(path);
      if (key) names.set(outlineOfUnread(path, key));
      (key ? this.unread : this.changed).add(path);
    }
    for (const path of this.files.openTexts().keys()) if (isDocumentPath(path)) this.changed.add(path);
    this.currentResolver = undefined;
    this.namespace = names;
    return names;
  }

  private takeIn(names: Namespace, path: string): void {
    const isFirstReading = this.unread.delete(path);
    this.changed.delete(path);
    const before = names.entriesAt(path);
    const oldFacade = isFirstReading ? undefined : facadeOf(names, path);
    const document = this.files.glance(path);
    if (document) names.set(outlineOf(document));
    else names.delete(path);
    const after = names.entriesAt(path);

    // Nothing is checked until everything has been read, so a first reading outdates no problem.
    const isNewFacade = !isFirstReading && oldFacade !== facadeOf(names, path);
    if (isFirstReading || isNewFacade || referencesOf(before) !== referencesOf(after)) {
      this.cycleSuspects.add(path);
      if (this.ownCycles.size > 0) this.ownCycles.clear();
    }
    this.facadeChanged ||= isNewFacade;
    this.unchecked.add(path);
    this.currentResolver = undefined;
  }

  /** Reads or checks a few documents, and says whether there were any. */
  private step(): boolean {
    const { names } = this;
    if (this.unread.size > 0) return takeSome(this.unread, (path) => this.takeIn(names, path));
    if (this.facadeChanged) for (const path of names.paths()) this.unchecked.add(path);
    this.facadeChanged = false;
    return takeSome(this.unchecked, (path) => {
      const problems = this.check(path);
      if (problems.length > 0) this.problems.set(path, problems);
      else this.problems.delete(path);
      this.unchecked.delete(path);
    });
  }

  private check(path: string, resolver = this.resolver): Problem[] {
    const { names } = resolver;
    const unresolved = names.entriesAt(path).flatMap((entry) => resolver.resolve(entry).problems);
    return [...(names.documentAt(path)?.problems ?? []), ...unresolved];
  }
}

function cyclesThrough(entries: readonly Entry[], resolver: Resolver): Entry[][] {
  const ancestry = new Ancestry(entries, resolver);
  const own = new Set(entries);
  return ancestry.tangles().flatMap((tangle) => {
    const first = tangle.find((member) => own.has(member));
    return first ? [ancestry.cycleIn(tangle, first)] : [];
  });
}

function takeSome(paths: ReadonlySet<string>, work: (path: string) => void): boolean {
  let done = 0;
  for (const path of paths) {
    work(path);
    if (++done === 20) break;
  }
  return done > 0;
}

export const indexOf = derived((files: ProjectFiles) => new ProjectIndex(files));
