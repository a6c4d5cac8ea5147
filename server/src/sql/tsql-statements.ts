// T-SQL needs no semicolons, so a statement also ends at a reserved word that can only start another statement.

import { Fault, type FileReading } from "../common/file-reading";
import { LIMITS } from "../common/limits";
import { type TokenList, type TokenRange, tooDeep } from "./token-list";

const BOUNDARIES = new Set(
  `alter begin break bulk close commit continue create dbcc deallocate declare delete deny drop else end exec execute
  fetch goto grant if insert merge open print raiserror return revoke rollback save select set truncate update use
  waitfor while with`.split(/\s+/),
);
const SET_OPERATORS = new Set(["union", "all", "except", "intersect"]);
const NOT_BLOCKS = new Set(["tran", "transaction", "distributed", "dialog", "conversation"]);

/** A whole `IF`, `WHILE` or `BEGIN … END` is one statement. */
export function splitTsql(list: TokenList): TokenRange[] {
  const ranges: TokenRange[] = [];
  for (let from = 0; from < list.length; ) {
    const to = list.keyword(from) === ";" ? from : endOfStatement(list, from, 0);
    if (to > from) ranges.push({ from, to });
    from = Math.max(to, from + 1);
  }
  return ranges;
}

function endOfStatement(list: TokenList, from: number, depth: number): number {
  const first = list.tokens[from];
  if (!first) return list.length;
  if (depth > LIMITS.sqlDepth) throw tooDeep(first);
  if (first.keyword === "if" || first.keyword === "while") {
    const end = endOfStatement(list, endOfSimpleStatement(list, from), depth + 1);
    const otherwise = list.keyword(end) === ";" ? end + 1 : end;
    const hasElse = first.keyword === "if" && list.keyword(otherwise) === "else";
    return hasElse ? endOfStatement(list, otherwise + 1, depth + 1) : end;
  }
  if (first.keyword !== "begin" || NOT_BLOCKS.has(list.keyword(from + 1))) return endOfSimpleStatement(list, from);

  const isTry = list.keyword(from + 1) === "try";
  const width = isTry || list.keyword(from + 1) === "catch" ? 2 : 1;
  let at = from + width;
  while (at < list.length && list.keyword(at) !== "end") {
    at = list.keyword(at) === ";" ? at + 1 : endOfStatement(list, at, depth + 1);
  }
  const end = Math.min(at + width, list.length);
  return isTry && list.keyword(end) === "begin" ? endOfStatement(list, end, depth + 1) : end;
}

function endOfSimpleStatement(list: TokenList, from: number): number {
  let verb = "";
  /** Whether an INSERT still lacks its rows, or an UPDATE its SET. */
  let incomplete = false;
  let cases = 0;
  const verbAt = list.pastCommonTables({ from, to: list.length });
  for (let at = verbAt; at < list.length; at = list.after(at)) {
    const word = list.keyword(at);
    if (word === ";") return at;
    if (at === verbAt) {
      verb = word;
      incomplete = verb === "insert" || verb === "update";
    } else if (word === "case") {
      cases++;
    } else if (cases > 0) {
      if (word === "end") cases--;
    } else if (incomplete && completes(verb, word, list.keyword(at + 1))) {
      incomplete = false;
    } else if (word === "with" && ["as", "for"].includes(list.keyword(at - 1))) {
      // This WITH starts the query of a `CREATE TABLE … AS` or of a cursor, so skip to that query's verb.
      at = list.pastCommonTables({ from: at, to: list.length });
      if (list.keyword(at) === ";") return at;
    } else if (BOUNDARIES.has(word) && !continues(list, at, verb)) {
      return at;
    }
  }
  return list.length;
}

function completes(verb: string, word: string, next: string): boolean {
  if (verb === "update") return word === "set";
  return ["select", "values", "exec", "execute"].includes(word) || (word === "(" && next === "select");
}

/** Whether a word that can start a statement continues the current one instead, as SELECT does after UNION. */
function continues(list: TokenList, at: number, verb: string): boolean {
  const [before, after] = [list.keyword(at - 1), list.keyword(at + 1)];
  switch (list.keyword(at)) {
    case "select":
      return SET_OPERATORS.has(before) || before === "as" || before === "for";
    case "with":
      return !startsCommonTables(list, at);
    case "insert":
    case "update":
    case "delete":
      return isRowAction(list, at) || before === "for" || before === "bulk";
    case "set":
      return isRowAction(list, at - 1) || (verb === "alter" && after === "(");
    case "merge":
      return after === "join";
    case "if":
      return after === "exists" && list.keyword(at + 2) !== "(";
    case "fetch":
      return before === "row" || before === "rows";
    case "alter":
    case "drop":
      return before === "or" || after === "column" || after === "constraint";
    default:
      return false;
  }
}

/**
 * Whether the verb at `at` belongs to a MERGE's `THEN UPDATE` or a foreign key's `ON DELETE CASCADE`.
 * A preceding ON is not enough: in `SET NOCOUNT ON DELETE FROM …`, DELETE starts a statement.
 */
function isRowAction(list: TokenList, at: number): boolean {
  if (!["insert", "update", "delete"].includes(list.keyword(at))) return false;
  if (list.keyword(at - 1) === "then") return true;
  return list.keyword(at - 1) === "on" && ["cascade", "no", "set"].includes(list.keyword(at + 1));
}

function startsCommonTables(list: TokenList, at: number): boolean {
  if (list.keyword(at + 1) === "xmlnamespaces") return true;
  const as = list.keyword(at + 2) === "(" ? list.after(at + 2) : at + 2;
  return list.keyword(at + 1) !== "(" && list.keyword(as) === "as" && list.keyword(as + 1) === "(";
}

export function batchSeparator({ tokens }: TokenList, file: FileReading): Fault | undefined {
  const lineOf = (at: number): number => (tokens[at] ? file.lineAt(tokens[at].start) : 0);
  const go = tokens.find((token, at) => {
    if (token.keyword !== "go" || lineOf(at - 1) === lineOf(at)) return false;
    const isColumn = [",", "select", "as", "by"].includes(tokens[at - 1]?.keyword ?? "");
    return !isColumn && (lineOf(at + 1) !== lineOf(at) || /^(\d+|;)$/.test(tokens[at + 1]?.text ?? ""));
  });
  const help = "Remove it: a document's statements run as one batch.";
  return go && new Fault(go, "batch_separator", "GO is not T-SQL.", { help });
}

/** `SELECT [DISTINCT] [TOP n] @name = …` */
export function assignsVariable(list: TokenList, { from, to }: TokenRange): boolean {
  let at = from + 1;
  if (list.keyword(at) === "distinct") at++;
  if (list.keyword(at) === "top") at = list.after(at + 1);
  const isCompound = /^[-+*/%&|^]$/.test(list.keyword(at + 1));
  return at < to && list.tokens[at]?.kind === "variable" && list.keyword(at + (isCompound ? 2 : 1)) === "=";
}
