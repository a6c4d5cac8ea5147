// What Heddle needs of a Python document: its class, and the objects that it imports.

import type { FileReading } from "../../common/file-reading";
import type { Span } from "../../common/problem";
import type { Area, ObjectKey } from "../../estate/identity";
import type { Reference } from "../document";
import { moduleName, parseObjectName } from "../names";
import { codeOf, type LogicalLine, logicalLines, type PythonToken, spanOfTokens, splitAtCommas } from "./lines";

/** Checks the document's class, and returns what it imports from the project. */
export function readModule(file: FileReading, key: ObjectKey): Reference[] {
  const lines = file.attempt(() => [...logicalLines(file.text)]);
  if (!lines) return [];
  checkClass(lines, key, file);
  return lines.flatMap(importsOf).flatMap((imported) => referenceTo(imported, key.area ?? "Tables", file) ?? []);
}

function checkClass(lines: readonly LogicalLine[], key: ObjectKey, file: FileReading): void {
  const [base, expected] = [key.area === "Files" ? "Folder" : "Table", moduleName(key)];
  const report = (span: Span, message: string, suggestion?: string): void =>
    file.report(span, "invalid_class", message, suggestion === undefined ? {} : { suggestion });
  const [own, second] = lines.filter(({ indent, tokens }) => {
    const isClass = indent === 0 && codeOf(tokens[0]) === "class";
    return isClass && tokens.slice(3).some((token) => /^(Table|Folder)$/.test(codeOf(token)));
  });
  const name = own?.tokens[1];
  if (!own || !name) {
    report(file.firstLine, `This document needs a top-level class ${expected}(${base}).`);
    return;
  }
  if (second) report(second, "A document holds one class that extends Table or Folder.");
  if (name.text !== expected) report(name, `This class must be called ${expected}, as its file is.`, expected);
  if (!own.tokens.slice(3).some((token) => codeOf(token) === base)) report(own, `This class must extend ${base}.`);

  const below = lines.slice(lines.indexOf(own) + 1);
  const end = below.findIndex(({ indent }) => indent === 0);
  const members = below.slice(0, end === -1 ? undefined : end).filter(({ indent }) => indent === below[0]?.indent);
  const opening = ({ tokens }: LogicalLine): string => tokens.slice(0, 4).map(codeOf).join(" ");
  const [read, again] = members.filter((line) => /^(async )?def read \(/.test(opening(line)));
  if (!read) report(name, `${expected} needs a read() method.`);
  else if (again) report(again, "read() is defined twice.");
  else if (opening(read).startsWith("async")) report(read, "read() cannot be async.");
}

interface Import extends Span {
  /** The number of leading dots in a relative import. */
  readonly level: number;
  readonly parts: readonly string[];
}

/** `from a import b` gives `a.b`, since `b` may be a module. */
function importsOf({ tokens }: LogicalLine): Import[] {
  const verb = codeOf(tokens[0]);
  if (verb !== "import" && verb !== "from") return [];
  const at = tokens.findIndex((token) => codeOf(token) === "import");
  if (at === -1) return [];
  const from = tokens.slice(1, at);
  const firstWord = from.findIndex(({ kind }) => kind === "word");
  const level = firstWord === -1 ? from.length : firstWord;
  const wordsOf = (path: readonly PythonToken[]): string[] => path.map(codeOf).filter((code) => code !== ".");
  const fromParts = wordsOf(from).slice(0, 3);
  const names = tokens.slice(at + 1).filter((token) => codeOf(token) !== "(" && codeOf(token) !== ")");
  return splitAtCommas(names).map((name) => {
    const alias = name.findIndex((token) => codeOf(token) === "as");
    const path = alias > 0 ? name.slice(0, alias) : name;
    const namesObject = fromParts.some((part) => part.includes("__"));
    return { level, parts: [...fromParts, ...wordsOf(path)], ...spanOfTokens(namesObject ? from : path) };
  });
}

function referenceTo(imported: Import, home: Area, file: FileReading): Reference | undefined {
  const { level } = imported;
  const [first = "", second = ""] = level === 1 ? [home, ...imported.parts] : imported.parts;
  const place = file.place(imported);
  if (level > 2) return undefined;
  if (first === "shortcuts" && second === "*") {
    file.report(imported, "invalid_import", "Import each shortcut by its name, so that it counts as a dependency.");
  } else if (first === "shortcuts" && second !== "") {
    const name = parseObjectName(second, "__") ?? { schema: second, object: second };
    return { text: `shortcuts.${second}`, name: { kind: "shortcut", ...name }, place };
  } else if (first === "Tables" || first === "Files") {
    const name = parseObjectName(second, "__");
    const kind = first === "Files" ? "folder" : "relation";
    return name && { text: `${first}.${second}`, name: { kind, ...name }, place };
  } else if (parseObjectName(first, "__")) {
    file.report(imported, "invalid_import", `${first} is imported without its area.`, {
      help: `Import Tables.${first} or Files.${first}.`,
    });
  }
  return undefined;
}
