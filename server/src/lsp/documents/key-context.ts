// Finds the YAML key that the cursor is under. Uses indentation alone, as half-typed text may not parse.

import { FileReading } from "../../common/file-reading";
import type { Span } from "../../common/problem";
import { CONFIGURATION_KEYS } from "../../configuration/estate-keys";
import { WORKSPACE_CONFIG_KEYS } from "../../configuration/workspace-config";
import { headerKeysOf, ID_KEYS, SCHEMA_NOTE_KEYS } from "../../project/header-keys";
import { findHeader } from "../../project/header-text";
import { kindsAt, locationOf } from "../../project/layout";
import { CONFIGURATION_FILE } from "../../project/root";
import { SHORTCUT_KEYS } from "../../project/shortcuts";
import { type KeyTable, keyNamed, type ValueType } from "../../project/yaml/keys";
import type { OpenFile } from "../open-file";

/** Key -> the rest of its line. */
type Present = ReadonlyMap<string, string>;

interface Region extends Span {
  readonly keys: (present: Present) => KeyTable;
}

interface Line {
  readonly start: number;
  readonly text: string;
  /** For a list's item, the column after its dash. */
  readonly indent: number;
  readonly isItem: boolean;
  readonly key: string | undefined;
  /** Where the value starts in the text. */
  readonly valueAt: number;
}

export interface KeyContext {
  /** The keys above this line, outermost first. */
  readonly parents: readonly string[];
  /** The type of the block that contains the line. */
  readonly block: Pick<ValueType<unknown>, "keys" | "each">;
  /** The keys allowed on this line. Undefined where the block has no fixed set of keys. */
  readonly table: KeyTable | undefined;
  /** The other keys of the same block. */
  readonly present: Present;
  readonly line: Line;
}

function regionOf({ project, path, text }: OpenFile): Region | undefined {
  const whole = (table: KeyTable): Region => ({ start: 0, end: text.length, keys: () => table });
  if (!project) return undefined;
  if (path === project.configuration.path) {
    return whole(path === CONFIGURATION_FILE ? CONFIGURATION_KEYS : WORKSPACE_CONFIG_KEYS);
  }
  const location = locationOf(path);
  if (!location) return undefined;
  if (location.holds === "schema") return whole(SCHEMA_NOTE_KEYS);
  if (location.holds === "shortcuts") return location.format === "yml" ? whole(SHORTCUT_KEYS) : undefined;
  const header = new FileReading(path, text).attempt(() => findHeader(text, location.format));
  const keys = (present: Present): KeyTable => {
    const kinds = kindsAt(location);
    const named = kinds.filter((kind) => present.has(ID_KEYS[kind]));
    const inLakehouse = location.item.itemType === "Lakehouse";
    const tables = (named.length > 0 ? named : kinds).map((kind) => headerKeysOf(kind, location.format, inLakehouse));
    return Object.assign({}, ...tables);
  };
  return header && { start: header.start, end: header.end, keys };
}

function lineOf(text: string, start: number): Line {
  const [lead = "", dash] = /^ *(- +|-$)?/.exec(text) ?? [];
  const colon = text.search(/:(?: |$)/);
  const key = colon === -1 || text.startsWith("#", lead.length) ? undefined : text.slice(lead.length, colon);
  const valueAt = key === undefined ? lead.length : text.length - text.slice(colon + 1).trimStart().length;
  return { start, text, indent: lead.length, isItem: dash !== undefined, key, valueAt };
}

const isEmpty = ({ text }: Line): boolean => /^\s*(#|$)/.test(text);

/** The sibling keys of line `at`: those with the same indent in the same block. */
function keysBeside(lines: readonly Line[], at: number, indent: number): Present {
  const isOutside = (line: Line): boolean => !isEmpty(line) && line.indent < indent;
  const first = lines.slice(0, at).findLastIndex(isOutside) + 1;
  const last = lines.findIndex((line, index) => index > at && isOutside(line));
  const present = new Map<string, string>();
  for (const line of lines.slice(first, last === -1 ? undefined : last)) {
    if (line !== lines[at] && line.indent === indent && line.key !== undefined) {
      present.set(line.key, line.text.slice(line.valueAt).replace(/ #.*/, "").trim());
    }
  }
  return present;
}

export function keyContextAt(file: OpenFile, offset: number): KeyContext | undefined {
  const region = regionOf(file);
  if (!region || offset < region.start || offset > region.end) return undefined;
  let start = region.start;
  const lines = file.text
    .slice(region.start, region.end)
    .split("\n")
    .map((text) => {
      const line = lineOf(text.replace(/\r$/, ""), start);
      start += text.length + 1;
      return line;
    });
  const at = lines.findLastIndex((line) => line.start <= offset);
  const line = lines[at];
  if (!line) return undefined;

  const ownIndent = line.text.trim() === "" ? offset - line.start : line.indent;
  const ancestors: [number, Line][] = [];
  for (let above = at - 1, indent = ownIndent; above >= 0; above--) {
    const candidate = lines[above];
    if (!candidate || isEmpty(candidate) || candidate.indent >= indent) continue;
    ancestors.unshift([above, candidate]);
    indent = candidate.indent;
  }

  let block: KeyContext["block"] | undefined = region;
  for (const [index, { key = "", indent }] of ancestors) {
    const table: KeyTable | undefined = block.keys?.(keysBeside(lines, index, indent));
    block = table ? keyNamed(table, key)?.type : block.each;
    if (!block) return undefined;
  }
  const present = keysBeside(lines, at, ownIndent);
  // This line's own key may decide which keys are allowed, as `files` does in a Source.
  const chosenBy = line.key === undefined ? present : new Map([...present, [line.key, line.text.slice(line.valueAt)]]);
  const parents = ancestors.map(([, { key = "" }]) => key);
  return { parents, block, table: block.keys?.(chosenBy), present, line };
}
