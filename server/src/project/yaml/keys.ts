// A key table is the single definition of what a YAML mapping may hold. It drives reading, completion and hover.

import { Fault, type FileReading } from "../../common/file-reading";
import type { Span } from "../../common/problem";
import { didYouMean, listed } from "../../common/wording";
import { isBlank, type YamlEntry, type YamlNode } from "./node";

export interface ValueType<T> {
  /** Throws a `Fault` for a value that it cannot take. The key's name is for messages. */
  read(node: YamlNode, key: string, file: FileReading): T;
  /** The values that completion offers. */
  readonly choices?: readonly string[];
  /** For a mapping with fixed keys: the allowed keys, which may depend on the keys and values already `present`. */
  readonly keys?: (present: ReadonlyMap<string, string>) => KeyTable;
  /** For a mapping whose keys the author names, or a list: the type of each value. */
  readonly each?: ValueType<unknown>;
  /** Set where the value goes on the lines below its key. */
  readonly block?: "list" | "map";
}

export interface Key<T = unknown> {
  readonly type: ValueType<T>;
  /** One sentence. */
  readonly help: string;
}

export type KeyTable = Readonly<Record<string, Key>>;

export type Values<Table extends KeyTable> = {
  readonly [Name in keyof Table]?: Table[Name] extends Key<infer T> ? T : never;
};

export interface Mapping<Table extends KeyTable> {
  /** Without the keys whose values were refused. */
  readonly values: Values<Table>;
  readonly entries: { readonly [Name in keyof Table]?: YamlEntry };
}

export function key<T>(type: ValueType<T>, help: string): Key<T> {
  return { type, help };
}

export function keyNamed(table: KeyTable, name: string): Key | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}

/** A mapping's entries, with each repeated key reported and left out. No value at all is an empty mapping. */
export function distinctEntries(node: YamlNode, what: string, file: FileReading): YamlEntry[] {
  if (isBlank(node)) return [];
  if (node.kind !== "map") {
    throw new Fault(node, "invalid_value", `${what} must hold lines of the form name: value.`, {
      help: "Put a space after each colon.",
    });
  }
  const seen = new Set<string>();
  return node.entries.filter(({ key }) => {
    if (!seen.has(key.text)) return seen.add(key.text);
    file.report(key, "repeated_key", `${key.text} is given twice.`, { help: "Keep one." });
    return false;
  });
}

/**
 * Reads each valid key, and reports the rest. `what` names the mapping in messages. `elsewhere` holds keys that are
 * valid in other mappings, which are reported as misplaced instead of unknown.
 */
export function readKeys<Table extends KeyTable>(
  node: YamlNode,
  table: Table,
  what: string,
  file: FileReading,
  elsewhere: KeyTable = {},
): Mapping<Table> {
  const values: Record<string, unknown> = {};
  const entries: Record<string, YamlEntry> = {};
  for (const entry of distinctEntries(node, capitalised(what), file)) {
    const name = entry.key.text;
    const known = keyNamed(table, name);
    if (known) {
      entries[name] = entry;
      const value = isBlank(entry.value) ? { ...entry.value, start: entry.key.start, end: entry.key.end } : entry.value;
      values[name] = file.attempt(() => known.type.read(value, name, file));
    } else if (keyNamed(elsewhere, name)) {
      file.report(entry.key, "misplaced_key", `${name} does not apply to ${what}.`, { help: "Remove it." });
    } else if (name.includes("\u00a0")) {
      file.report(entry.key, "invalid_yaml", "This key holds a no-break space.", { help: "Type a plain one." });
    } else if (name.includes(":")) {
      file.report(entry.key, "invalid_yaml", "A key's colon needs a space after it.");
    } else {
      const names = Object.keys(table);
      const remedy = didYouMean(name, names, `Its keys are ${listed(names, 30)}.`);
      file.report(entry.key, "unknown_key", `${name || "This"} is not a key of ${what}.`, remedy);
    }
  }
  return { values, entries } as Mapping<Table>;
}

/** The value of a required key. Undefined if the key is missing (reported here) or invalid (reported earlier). */
export function required<Table extends KeyTable, Name extends keyof Table & string>(
  mapping: Mapping<Table>,
  name: Name,
  owner: Span,
  what: string,
  file: FileReading,
): Values<Table>[Name] {
  if (!mapping.entries[name]) file.report(owner, "missing_key", `${capitalised(what)} needs the key ${name}.`);
  return mapping.values[name];
}

function capitalised(text: string): string {
  return /^(an?|the) /.test(text) ? text.charAt(0).toUpperCase() + text.slice(1) : text;
}
