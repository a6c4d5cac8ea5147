import { Fault, FileReading } from "../common/file-reading";
import { LIMITS } from "../common/limits";
import { HeddleError, type Span } from "../common/problem";
import { grouped } from "../common/wording";
import type { EngineTraits } from "../estate/engine-traits";
import { dottedName, type ObjectKey } from "../estate/identity";
import { declare } from "./declaration";
import { define } from "./definition";
import { keyOfPath } from "./discover";
import type { Declaration, Document } from "./document";
import { HEADER_KEYS, type Header, headerKeysOf, ID_KEYS, SCHEMA_NOTE_KEYS } from "./header-keys";
import { findHeader, parseHeader } from "./header-text";
import { type DocumentLocation, kindsAt, locationOf, type ObjectKind, type ObjectLocation } from "./layout";
import { NAME_RULE, schemaFault } from "./names";
import { readPythonShortcuts, readYamlShortcuts } from "./shortcuts";
import { readText, signatureOf } from "./text";
import { readKeys, required } from "./yaml/keys";
import { isBlank, type YamlNode } from "./yaml/node";
import { parseYaml } from "./yaml/parse";

/** Never throws: whatever is wrong is among the document's problems. */
export function readDocument(path: string, text: string, engine: EngineTraits): Document {
  const file = new FileReading(path, text);
  const location = locationOf(path);
  const declarations = (location && file.attempt(() => readDeclarations(file, location, engine))) ?? [];
  const key = location?.holds === "object" ? location.key : null;
  return { path, signature: signatureOf(text), key, declarations, problems: file.problems };
}

/** The document as it is saved. A file that cannot be read is a document with that problem. */
export function readSavedDocument(root: string, path: string, engine: EngineTraits): Document {
  try {
    return readDocument(path, readText(root, path), engine);
  } catch (error) {
    if (!(error instanceof HeddleError)) throw error;
    return { path, signature: "", key: keyOfPath(path), declarations: [], problems: error.problems };
  }
}

function readDeclarations(file: FileReading, location: DocumentLocation, engine: EngineTraits): Declaration[] {
  if (file.text.length > LIMITS.documentSize) {
    const message = `This document is longer than ${grouped(LIMITS.documentSize)} characters.`;
    throw new Fault({ start: 0, end: 0 }, "limit_exceeded", message, {
      help: "Keep data in a file that a Source reads.",
    });
  }
  switch (location.holds) {
    case "object":
      return readObject(file, location, engine);
    case "shortcuts":
      return (location.format === "py" ? readPythonShortcuts : readYamlShortcuts)(file, location.item);
    case "schema":
      checkSchemaNote(file, location.schema);
      return [];
  }
}

function checkSchemaNote(file: FileReading, schema: string): void {
  const note = readKeys(parseYaml(file.text), SCHEMA_NOTE_KEYS, "a schema's note", file);
  const id = required(note, "Schema ID", file.firstLine, "a schema's note", file);
  const span = note.entries["Schema ID"]?.value;
  if (id === undefined || !span) return;
  if (id !== schema)
    throw new Fault(span, "name_mismatch", `The file is called ${schema}.yml.`, { suggestion: schema });
  const fault = /[\s.]/.test(id) ? "A Schema ID holds no dots or spaces." : schemaFault(id);
  if (fault) throw new Fault(span, "invalid_name", fault);
}

const KIND_NAMES = { table: "Table", view: "View", folder: "Folder" };
const FORMAT_NAMES = { sql: "SQL", yml: "YAML", py: "Python" };

function readObject(file: FileReading, location: ObjectLocation, engine: EngineTraits): Declaration[] {
  const { key, format } = location;
  if (!key) {
    const form = format === "py" ? "Schema__Object.py" : `Schema.Object.${format}`;
    throw new Fault(file.firstLine, "invalid_name", `A document's file is called ${form}.`, {
      help: `${NAME_RULE} To set a file aside, move it into a folder called _ignore.`,
    });
  }
  const kinds = kindsAt(location);
  const [usual] = kinds;
  if (!usual) throw new Fault(file.firstLine, "misplaced_document", "A Folder is written in YAML or Python, not SQL.");
  const text = findHeader(file.text, format);
  const node = text && parseHeader(file.text, text);
  if (!text || !node || isBlank(node) || (node.kind === "text" && !node.text.includes(":"))) {
    throw missingHeader(file, location, `${ID_KEYS[usual]}: ${dottedName(key)}`);
  }

  // Ignore case here, so that a header with `View id` is read as a View and gets the suggestion `View ID`.
  const written = node.kind === "map" ? node.entries.map(({ key }) => key.text.toLowerCase()) : [];
  const kind = kinds.find((each) => written.includes(ID_KEYS[each].toLowerCase())) ?? usual;
  const what = `a ${FORMAT_NAMES[format]} ${KIND_NAMES[kind]}`;
  const keys = headerKeysOf(kind, format, key.itemType === "Lakehouse");
  const header = readKeys(node, keys, what, file, HEADER_KEYS) as Header;
  const name = checkName(header, node, kind, key, file);
  const document = { file, engine, format, kind, key, header, name, bodyStart: text.bodyStart };
  const defined = define(document);
  return defined ? [declare(document, defined)] : [];
}

function missingHeader(file: FileReading, { format }: ObjectLocation, idLine: string): Fault {
  const late = /(?:Table|View|Folder) ID:/.exec(file.text);
  if (late && format !== "yml") {
    const holder = format === "sql" ? "a /* */ comment" : "a docstring";
    return new Fault(
      { start: late.index, end: late.index + late[0].length },
      "missing_header",
      `A header is ${holder} at the very top of its file.`,
      {
        help: "Move it there.",
      },
    );
  }
  const header = { sql: `/*\n${idLine}\n*/\n`, py: `"""\n${idLine}\n"""\n`, yml: `${idLine}\n` }[format];
  return new Fault(file.firstLine, "missing_header", "This file stands in a document's place, but has no header.", {
    help: `Start it with ${header.trim().replaceAll("\n", " ")}`,
    suggestion: header + file.text.slice(0, file.firstLine.end),
  });
}

/** Returns where the object is named. */
function checkName(header: Header, node: YamlNode, kind: ObjectKind, key: ObjectKey, file: FileReading): Span {
  const idKey = ID_KEYS[kind];
  const entry = header.entries[idKey];
  const expected = dottedName(key);
  if (!entry) {
    const first = node.kind === "map" ? (node.entries[0]?.key ?? node) : node;
    if (!file.problems.some(({ suggestion }) => suggestion === idKey)) {
      file.report(first, "missing_key", `This header needs the line ${idKey}: ${expected}.`);
    }
    return first;
  }
  const written = header.values[idKey];
  const reserved = schemaFault(key.schema);
  if (written && dottedName(written) !== expected) {
    file.report(entry.value, "name_mismatch", `The file's name says ${expected}, not ${dottedName(written)}.`, {
      help: "Make the two agree, in the same case.",
      suggestion: expected,
    });
  } else if (reserved) {
    file.report(entry.value, "invalid_name", reserved);
  }
  return entry.value;
}
