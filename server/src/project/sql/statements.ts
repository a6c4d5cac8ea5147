import type { RelationReference, Statement } from "../../estate/definition";
import type { ObjectName } from "../../estate/identity";
import type { Span } from "../../estate/problem";
import type { SqlDialectName } from "../document";
import { Fault, FileReading } from "../file-reading";
import { withLineFeeds } from "../text";
import { findRelations, type Relation } from "./relations";
import { TokenList, type TokenRange } from "./token-list";
import { isName, nameOf, tokenize } from "./tokens";
import { splitTsql } from "./tsql-statements";

export interface LocatedStatement extends Span {
  readonly statement: Statement;
  /** Every name of two or more parts, with spans in the file. */
  readonly relations: readonly Relation[];
  /** Its tokens alone: the same whatever the comments and layout. */
  readonly essence: string;
}

const QUERY_VERBS: Record<SqlDialectName, ReadonlySet<string>> = {
  tsql: new Set(["select", "("]),
  spark: new Set(["select", "(", "from", "values", "table"]),
  duckdb: new Set(["select", "(", "from", "values", "table", "pivot", "unpivot", "pivot_wider", "pivot_longer"]),
};

/** The statements of a file from `start` on. Whatever is wrong with them is reported to the file. */
export function readBody(file: FileReading, start: number, dialect: SqlDialectName): LocatedStatement[] {
  return (
    file.attempt(() => {
      const { tokens, unclosed } = tokenize(file.text, dialect, start);
      const list = new TokenList(tokens);
      const fault = unclosed ?? list.unbalanced ?? (dialect === "tsql" ? batchSeparator(list, file) : undefined);
      if (fault) file.report(fault.span, fault.code, fault.message, fault.remedy);
      let results = 0;
      return (dialect === "tsql" ? splitTsql(list) : splitAtSemicolons(list)).map((range) => {
        const role = !yieldsRows(list, range, dialect) ? "setup" : results++ === 0 ? "rows" : "deletes";
        return locate(list, range, role, file, dialect);
      });
    }) ?? []
  );
}

/** Splits SQL into statements. Every result query after the first has the role `deletes`. */
export function readStatements(text: string, dialect: SqlDialectName): Statement[] {
  return readBody(new FileReading("", text), 0, dialect).map(({ statement }) => statement);
}

/**
 * A query's leading `WITH …` list, which is empty if it has none, and the query that follows. T-SQL allows no WITH
 * inside brackets, so an INSERT must go between the two.
 */
export function splitCommonTables(text: string, dialect: SqlDialectName): { commonTables: string; query: string } {
  const list = new TokenList(tokenize(text, dialect).tokens);
  const verb = list.pastCommonTables({ from: 0, to: list.length });
  const end = list.tokens[verb - 1]?.end ?? 0;
  return { commonTables: text.slice(0, end), query: text.slice(list.tokens[verb]?.start ?? end) };
}

const WRITING_VERBS = new Set("insert update delete merge truncate drop alter create copy".split(" "));
const BEFORE_WRITTEN_NAME = new Set("or replace ignore overwrite into from table if exists".split(" "));

/** The `Schema.Object` that a statement changes, if it names one straight after its verb. */
export function tableWrittenBy(text: string, dialect: SqlDialectName): ObjectName | undefined {
  const list = new TokenList(tokenize(text, dialect).tokens);
  const verb = list.pastCommonTables({ from: 0, to: list.length });
  if (!WRITING_VERBS.has(list.keyword(verb))) return undefined;
  let at = verb + 1;
  while (BEFORE_WRITTEN_NAME.has(list.keyword(at)) && list.keyword(at + 1) !== ".") at++;
  const [schema, dot, object, next] = list.tokens.slice(at, at + 4);
  if (!isName(schema) || dot?.keyword !== "." || !isName(object) || next?.keyword === ".") return undefined;
  const exports = list.keyword(verb) === "copy" && list.find({ from: at, to: list.length }, "to") < list.length;
  return exports ? undefined : { schema: nameOf(schema), object: nameOf(object) };
}

function splitAtSemicolons(list: TokenList): TokenRange[] {
  const ranges: TokenRange[] = [];
  for (let from = 0; from < list.length; ) {
    const to = list.find({ from, to: list.length }, ";");
    if (to > from) ranges.push({ from, to });
    from = to + 1;
  }
  return ranges;
}

function batchSeparator({ tokens }: TokenList, file: FileReading): Fault | undefined {
  const lineOf = (at: number): number => (tokens[at] ? file.lineAt(tokens[at].start) : 0);
  const go = tokens.find((token, at) => {
    if (token.keyword !== "go" || lineOf(at - 1) === lineOf(at)) return false;
    const isColumn = [",", "select", "as", "by"].includes(tokens[at - 1]?.keyword ?? "");
    return !isColumn && (lineOf(at + 1) !== lineOf(at) || /^(\d+|;)$/.test(tokens[at + 1]?.text ?? ""));
  });
  const help = "Remove it: a document's statements run as one batch.";
  return go && new Fault(go, "batch_separator", "GO is not T-SQL.", { help });
}

function yieldsRows(list: TokenList, range: TokenRange, dialect: SqlDialectName): boolean {
  const from = list.pastCommonTables(range);
  if (from >= range.to || !QUERY_VERBS[dialect].has(list.keyword(from))) return false;
  if (list.find({ from, to: range.to }, "into", "overwrite") < range.to && dialect !== "duckdb") return false;
  return dialect !== "tsql" || !assignsVariable(list, { from, to: range.to });
}

/** `SELECT [DISTINCT] [TOP n] @name = …` */
function assignsVariable(list: TokenList, { from, to }: TokenRange): boolean {
  let at = from + 1;
  if (list.keyword(at) === "distinct") at++;
  if (list.keyword(at) === "top") at = list.after(at + 1);
  const isCompound = /^[-+*/%&|^]$/.test(list.keyword(at + 1));
  return at < to && list.tokens[at]?.kind === "variable" && list.keyword(at + (isCompound ? 2 : 1)) === "=";
}

function locate(
  list: TokenList,
  range: TokenRange,
  role: Statement["role"],
  file: FileReading,
  dialect: SqlDialectName,
): LocatedStatement {
  const tokens = list.tokens.slice(range.from, range.to);
  const [start, end] = [tokens[0]?.start ?? 0, tokens.at(-1)?.end ?? 0];
  const relations = findRelations(list, range, dialect);

  // A statement has LF line ends, so that a string which spans lines has one value in every checkout.
  let [read, length] = [start, 0];
  const inStatement = (offset: number): number => {
    length += withLineFeeds(file.text.slice(read, offset)).length;
    read = offset;
    return length;
  };
  const references = relations.flatMap(({ parts: [schema, object, more], start, end }): RelationReference[] => {
    if (schema === undefined || object === undefined || more !== undefined) return [];
    return [{ schema, object, span: { start: inStatement(start), end: inStatement(end) } }];
  });

  const text = withLineFeeds(file.text.slice(start, end));
  const verb = tokens.find(({ kind }) => kind === "word")?.text.toLowerCase() ?? "";
  const essence = withLineFeeds(tokens.map((token) => token.text).join(" "));
  return { statement: { role, text, line: file.lineAt(start), verb, references }, relations, essence, start, end };
}
