// One tokenizer for every dialect. Heddle never parses SQL: it needs only to tell code from comments and strings.

import { Fault } from "../common/file-reading";
import type { Span } from "../common/problem";

export interface Token extends Span {
  /** A `name` is quoted. A `literal` is a string or a number. */
  readonly kind: "word" | "name" | "variable" | "literal" | "symbol";
  /** As written. */
  readonly text: string;
  /** The symbol, or the word in lower case. Empty for other kinds, and for a word beside a dot, as in `a.from`. */
  keyword: string;
}

/** A dialect's rules for splitting text into tokens. */
export interface Lexicon {
  /** Opening mark -> closing mark. Doubling the closing mark escapes it. */
  readonly nameQuotes: Readonly<Record<string, string>>;
  readonly stringQuotes: string;
  /** Prefix letter, as in `e'…'` -> whether a backslash escapes in such a string. The key "" is for no prefix. */
  readonly stringPrefixes: Readonly<Record<string, boolean>>;
  readonly variableMarks: string;
  /** As in `$tag$text$tag$`. */
  readonly hasDollarQuotes: boolean;
  /** As in `Sales.2026`. */
  readonly namesMayStartWithDigit: boolean;
}

const SPACE = /\s+/y;
const WORD_REST = /[^\s!"%-/:-?[-^`{-~]*/y;
const NUMBER = /(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?\w*/iy;
const OPERATOR = /->>|<=>|[<>!:=]=|<>|::|\|\||->|=>|\*\*|\/\/|<<|>>/y;
const DOLLAR_QUOTE = /\$(?:[\p{L}_][\p{L}\d_]{0,63})?\$/uy;
const COMMENT_MARK = /\/\*|\*\//g;
const LINE_END = /[\r\n]|$/g;

const isDigit = (code: number): boolean => code >= 48 && code <= 57;
const startsWord = (code: number): boolean => ((code | 32) >= 97 && (code | 32) <= 122) || code === 95 || code > 127;

/** The end of the pattern's match at `at`, or `at` itself if there is no match. */
function endOf(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : at;
}

export interface Tokenized {
  readonly tokens: readonly Token[];
  /** A string, quoted name or comment that is never closed. `tokens` then stops before it. */
  readonly unclosed?: Fault;
}

/** The tokens of `text` from `start` on, without spaces and comments. */
export function tokenize(text: string, lexicon: Lexicon, start = 0): Tokenized {
  const { nameQuotes, stringQuotes, stringPrefixes, variableMarks } = lexicon;
  const tokens: Token[] = [];
  let previous: Token | undefined;
  let at = start;
  while (at < text.length) {
    const code = text.charCodeAt(at);
    if (code <= 32) {
      at++;
      continue;
    }
    const mark = text.charAt(at);
    const next = text.charAt(at + 1);
    let kind: Token["kind"] | undefined;
    let end: number;
    if (code > 127 && endOf(SPACE, text, at) > at) {
      end = at + 1;
    } else if (startsWord(code)) {
      const backslashes = next !== "" && stringQuotes.includes(next) ? stringPrefixes[mark.toLowerCase()] : undefined;
      kind = backslashes === undefined ? "word" : "literal";
      end = backslashes === undefined ? endOf(WORD_REST, text, at) : endOfQuoted(text, at + 2, next, backslashes);
    } else if (isDigit(code) || (mark === "." && isDigit(text.charCodeAt(at + 1)) && !touchesName(previous, at))) {
      // Spark lets a name start with a digit.
      kind = lexicon.namesMayStartWithDigit && isDigit(code) && previous?.keyword === "." ? "word" : "literal";
      end = endOf(kind === "word" ? WORD_REST : NUMBER, text, at);
    } else if (mark === "," || mark === "(" || mark === ")") {
      kind = "symbol";
      end = at + 1;
    } else if (mark === "-" && next === "-") {
      end = endOf(LINE_END, text, at);
    } else if (mark === "/" && next === "*") {
      end = endOfComment(text, at);
    } else if (stringQuotes.includes(mark)) {
      kind = "literal";
      end = endOfQuoted(text, at + 1, mark, stringPrefixes[""] === true);
    } else if (nameQuotes[mark] !== undefined) {
      kind = "name";
      end = endOfQuoted(text, at + 1, nameQuotes[mark], false);
    } else if (lexicon.hasDollarQuotes && endOf(DOLLAR_QUOTE, text, at) > at) {
      kind = "literal";
      end = endOfDollarQuoted(text, at);
    } else if (variableMarks.includes(mark)) {
      kind = "variable";
      end = endOf(WORD_REST, text, at + 1);
    } else {
      kind = "symbol";
      end = Math.max(at + 1, endOf(OPERATOR, text, at));
    }
    if (end === -1) {
      const what = kind === "literal" ? "string" : kind === "name" ? "quoted name" : "comment";
      const opening = { start: at, end: at + (kind ? 1 : 2) };
      return { tokens, unclosed: new Fault(opening, "unclosed_sql", `This ${what} is never closed.`) };
    }
    if (kind) {
      const written = text.slice(at, end);
      const isKeyword = kind === "word" && previous?.keyword !== ".";
      if (written === "." && previous?.kind === "word") previous.keyword = "";
      const keyword = kind === "symbol" ? written : isKeyword ? written.toLowerCase() : "";
      previous = { kind, text: written, keyword, start: at, end };
      tokens.push(previous);
    }
    at = end;
  }
  return { tokens };
}

function touchesName(previous: Token | undefined, at: number): boolean {
  return previous?.end === at && isName(previous);
}

/** The offset after the closing mark, or -1 if there is none. */
function endOfQuoted(text: string, from: number, closing: string, backslashes: boolean): number {
  for (let at = from; at < text.length; at++) {
    const mark = text[at];
    if (mark === "\\" && backslashes) at++;
    else if (mark === closing && text[++at] !== closing) return at;
  }
  return -1;
}

function endOfDollarQuoted(text: string, start: number): number {
  const tag = text.slice(start, endOf(DOLLAR_QUOTE, text, start));
  const closing = text.indexOf(tag, start + tag.length);
  return closing === -1 ? -1 : closing + tag.length;
}

/** The offset after a block comment, or -1 if it is never closed. Block comments nest. */
function endOfComment(text: string, start: number): number {
  let depth = 0;
  COMMENT_MARK.lastIndex = start;
  for (let mark = COMMENT_MARK.exec(text); mark; mark = COMMENT_MARK.exec(text)) {
    depth += mark[0] === "/*" ? 1 : -1;
    if (depth === 0) return COMMENT_MARK.lastIndex;
  }
  return -1;
}

export function isName(token: Token | undefined): token is Token {
  return token?.kind === "word" || token?.kind === "name";
}

/** A word, or a quoted name without its quotes. */
export function nameOf({ kind, text }: Token): string {
  const closing = text.slice(-1);
  return kind === "name" ? text.slice(1, -1).replaceAll(closing + closing, closing) : text;
}
