// Python is read, never run. Its tokens are enough to find a header, imports, classes and literal calls.

import { Fault } from "../../common/file-reading";
import type { Span } from "../../common/problem";

export interface PythonToken extends Span {
  readonly kind: "word" | "string" | "symbol";
  /** As written. For a string, what stands between its quotes. */
  readonly text: string;
  /** Where that text starts. */
  readonly textStart: number;
}

/** One statement, however many lines its brackets make it span. */
export interface LogicalLine extends Span {
  readonly indent: number;
  readonly tokens: readonly PythonToken[];
}

const NEXT = /([ \t\f\uFEFF]+|#[^\r\n]*|\\\r?\n)|(\r\n?|\n|;)|[rbfu]{0,2}("""|'''|"|')|([\p{L}\p{N}\p{M}_]+)|./isuy;

/** Lazy, so that a header is found even when the code below it is half typed. */
export function* logicalLines(text: string): Generator<LogicalLine> {
  let tokens: PythonToken[] = [];
  let [lineStart, indent, depth] = [0, 0, 0];
  const finish = (): LogicalLine[] => {
    const [first, last, line] = [tokens[0], tokens.at(-1), tokens];
    tokens = [];
    return first && last ? [{ indent, tokens: line, start: first.start, end: last.end }] : [];
  };
  for (let at = 0; at < text.length; ) {
    NEXT.lastIndex = at;
    const [written = "", space, separator, quote, word] = NEXT.exec(text) ?? [];
    const start = at;
    at += written.length;
    if (separator !== undefined && depth === 0) {
      yield* finish();
      lineStart = separator === ";" ? -1 : at;
    }
    if (space !== undefined || separator !== undefined) continue;
    if (tokens.length === 0 && lineStart !== -1) indent = text.slice(lineStart, start).replace("\uFEFF", "").length;
    if (quote !== undefined) {
      const closing = closingQuote(text, at, quote);
      if (closing === -1) throw new Fault({ start, end: at }, "invalid_python", "This string is never closed.");
      tokens.push({ kind: "string", text: text.slice(at, closing), textStart: at, start, end: closing + quote.length });
      at = closing + quote.length;
    } else {
      if (word === undefined && "([{".includes(written)) depth++;
      if (word === undefined && ")]}".includes(written)) depth = Math.max(0, depth - 1);
      tokens.push({ kind: word === undefined ? "symbol" : "word", text: written, textStart: start, start, end: at });
    }
  }
  yield* finish();
}

function closingQuote(text: string, from: number, quote: string): number {
  for (let at = from; at < text.length; at++) {
    if (text[at] === "\\") at += text.startsWith("\r\n", at + 1) ? 2 : 1;
    else if (text.startsWith(quote, at)) return at;
    else if (text[at] === "\n" && quote.length === 1) break;
  }
  return -1;
}

/** The text of a word or a symbol. Empty for a string, so that a string's content is never taken for code. */
export function codeOf(token: PythonToken | undefined): string {
  return token && token.kind !== "string" ? token.text : "";
}

/** The parts between commas that stand outside any brackets. Empty parts are left out. */
export function splitAtCommas(tokens: readonly PythonToken[]): PythonToken[][] {
  const parts: PythonToken[][] = [[]];
  let depth = 0;
  for (const token of tokens) {
    const code = token.kind === "symbol" ? token.text : " ";
    if ("([{".includes(code)) depth++;
    if (")]}".includes(code)) depth--;
    if (code === "," && depth === 0) parts.push([]);
    else parts.at(-1)?.push(token);
  }
  return parts.filter((part) => part.length > 0);
}

export function spanOfTokens(tokens: readonly PythonToken[]): Span {
  return { start: tokens[0]?.start ?? 0, end: tokens.at(-1)?.end ?? 0 };
}
