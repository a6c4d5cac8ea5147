// `Source`, and the header keys that stand beside it.
import type { AfterLoad, FileFormat, Source, SourceOptions } from "../estate/source";
import { listed } from "../estate/wording";
import { Fault, type FileReading } from "./file-reading";
import { objectName } from "./header-values";
import { type KeyTable, key, type Mapping, readKeys, type Values, type ValueType } from "./yaml/keys";
import { entryOf, type YamlNode } from "./yaml/node";
import { boolean, integer, invalidValue, oneOf, oneOrMore, scalar, text, verbatim } from "./yaml/values";

const delimiter: ValueType<string> = {
  choices: ['","', '";"', '"|"', "tab"],
  read(node, key, file) {
    const written = verbatim.read(node, key, file);
    return written === "tab" || written === "\\t" ? "\t" : written;
  },
};

const FORMAT_KEYS = {
  delimiter: key(delimiter, "What stands between the cells of a text file."),
  encoding: key(text, "The text's encoding, such as windows-1252. The default is UTF-8."),
  skip: key(integer(0), "How many lines stand above the header."),
  nulls: key(
    oneOrMore<string>({ read: (node, name) => scalar(node, name).text }, { mayBeEmpty: true }),
    "Cells that mean null, such as [NA, -].",
  ),
  "date format": key(text, "How dates are written, such as %d/%m/%Y."),
  "decimal mark": key(oneOf(".", ","), "What stands between a number's whole part and its fraction."),
};

function formatOf(values: Values<typeof FORMAT_KEYS>): FileFormat {
  const { delimiter, encoding, skip, nulls, "date format": dateFormat, "decimal mark": decimalMark } = values;
  return { delimiter, encoding, skip, nulls, dateFormat, decimalMark };
}

const afterLoad: ValueType<AfterLoad> = {
  choices: ["delete", "{ move: done }"],
  read(node, name, file) {
    if (node.kind === "text" && node.text === "delete") return { action: "delete" };
    const move = node.kind === "map" && node.entries.length === 1 ? entryOf(node, "move") : undefined;
    if (move) return { action: "move", directory: text.read(move.value, "move", file) };
    throw invalidValue(node, `${name} is delete, or { move: FOLDER }.`);
  },
};

interface SourceKind {
  readonly keys: KeyTable;
  /** Undefined once a problem has been reported. */
  read(node: YamlNode, what: string, file: FileReading): Source | undefined;
}

function sourceKind<Table extends KeyTable>(
  keys: Table,
  build: (mapping: Mapping<Table>, file: FileReading) => Source | undefined,
): SourceKind {
  return { keys, read: (node, what, file) => build(readKeys(node, keys, what, file, ANY_SOURCE_KEYS), file) };
}

/** By the key that chooses the kind. */
const SOURCE_KINDS: Readonly<Record<string, SourceKind>> = {
  files: sourceKind(
    {
      files: key(text, "A glob of CSV, TSV, JSON, JSON Lines or Parquet files, from the project's root."),
      ...FORMAT_KEYS,
      "after load": key(afterLoad, "What becomes of a file once its rows are in: delete, or { move: FOLDER }."),
      move: key(text, "The folder to which a file moves once its rows are in."),
    },
    ({ values, entries }, file) => {
      if (entries.move && entries["after load"]) {
        file.report(entries.move.key, "conflicting_keys", "Give either move or after load, not both.");
      }
      const moved: AfterLoad | undefined = values.move ? { action: "move", directory: values.move } : undefined;
      const after = values["after load"] ?? moved;
      return values.files ? { kind: "files", glob: values.files, ...formatOf(values), afterLoad: after } : undefined;
    },
  ),
  folder: sourceKind(
    { folder: key(objectName, "A Folder of this item, as Schema.Object. It becomes a dependency."), ...FORMAT_KEYS },
    ({ values }) => values.folder && { kind: "folder", folder: values.folder, ...formatOf(values) },
  ),
};

const ANY_SOURCE_KEYS: KeyTable = Object.assign({}, ...Object.values(SOURCE_KINDS).map(({ keys }) => keys));
const KIND_KEYS: KeyTable = Object.fromEntries(
  Object.entries(ANY_SOURCE_KEYS).filter(([name]) => name in SOURCE_KINDS),
);

function kindsAmong(has: (name: string) => boolean): [string, SourceKind][] {
  return Object.entries(SOURCE_KINDS).filter(([name]) => has(name));
}

const source: ValueType<Source | undefined> = {
  block: "map",
  keys: (present) => kindsAmong((name) => present.has(name))[0]?.[1].keys ?? KIND_KEYS,
  read(node, _, file) {
    const [chosen, ...others] = kindsAmong((name) => entryOf(node, name) !== undefined);
    if (chosen && others.length === 0) return chosen[1].read(node, `a ${chosen[0]} source`, file);
    const reported = file.problems.length;
    readKeys(node, ANY_SOURCE_KEYS, "Source", file);
    if (file.problems.length > reported) return undefined;
    throw new Fault(node, "missing_key", `Source needs exactly one of ${listed(Object.keys(SOURCE_KINDS), 10)}.`);
  },
};

/** On a YAML Table or Folder. */
export const SOURCE_KEY = { Source: key(source, "Where the data comes from.") };

/** On a YAML Table. */
export const SOURCE_OPTION_KEYS = {
  "Minimum rows": key(integer(0), "The load fails if the source gives fewer rows."),
  "Allow empty": key(boolean, "Whether a snapshot may empty or halve the table."),
};

/** What the rules of a source need to know about the rest of the header. */
export interface SourceOwner {
  readonly kind: "table" | "folder";
  readonly primaryKey: readonly string[];
}

export interface SourceHeader extends SourceOptions {
  readonly source: Source;
}

/** The source with its options, checked against each other. */
export function readSourceHeader(
  source: Source,
  { values }: Mapping<typeof SOURCE_KEY & typeof SOURCE_OPTION_KEYS>,
  _owner: SourceOwner,
  _file: FileReading,
): SourceHeader {
  return { source, minimumRows: values["Minimum rows"], allowEmpty: values["Allow empty"] ?? false };
}

/** What in the header makes its object incremental without `Incremental: true`, in the header's words. */
export function impliesIncremental({ source }: SourceHeader): string | undefined {
  return source.kind === "files" && source.afterLoad ? "after load" : undefined;
}
