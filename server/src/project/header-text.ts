// Where the header stands in each kind of document.

import { Fault } from "../common/file-reading";
import type { Span } from "../common/problem";
import type { DocumentFormat } from "./layout";
import { logicalLines } from "./python/lines";
import type { YamlNode } from "./yaml/node";
import { parseYaml } from "./yaml/parse";

export interface HeaderText extends Span {
  readonly bodyStart: number;
}

/** Finds the header: the whole of a YAML document, the leading comment in SQL, or the docstring in Python. */
export function findHeader(text: string, format: DocumentFormat): HeaderText | undefined {
  if (format === "yml") return { start: 0, end: text.length, bodyStart: text.length };
  if (format === "py") {
    const [first] = logicalLines(text);
    const [docstring, ...rest] = first?.tokens ?? [];
    if (docstring?.kind !== "string" || rest.length > 0) return undefined;
    const continued = /^\\(?=\r?\n)/.test(docstring.text) ? 1 : 0;
    const { textStart } = docstring;
    return { start: textStart + continued, end: textStart + docstring.text.length, bodyStart: docstring.end };
  }
  const opening = text.search(/\S|$/);
  if (!text.startsWith("/*", opening)) return undefined;
  const end = text.indexOf("*/", opening + 2);
  if (end === -1) {
    throw new Fault({ start: opening, end: opening + 2 }, "unclosed_sql", "This header is never closed.", {
      help: "End it with */.",
    });
  }
  return { start: opening + 2, end, bodyStart: end + 2 };
}

export function parseHeader(text: string, { start, end }: Span): YamlNode {
  const header = text.slice(start, end);
  const opening = /^[ \t]*(?=\S)/.exec(header);
  if (start === 0 || !opening) return parseYaml(header, start);
  // A key on the same line as the opening `/*` or `"""` is indented to line up with the keys below it.
  let margin = Number.POSITIVE_INFINITY;
  for (const [indent] of header.matchAll(/\n *(?=\S)/g)) margin = Math.min(margin, indent.length - 1);
  if (!Number.isFinite(margin)) margin = 0;
  return parseYaml(" ".repeat(margin) + header.slice(opening[0].length), start + opening[0].length - margin);
}
