import { describe, expect, it } from "vitest";
import { FileReading } from "../../server/src/common/file-reading";
import { DUCKDB_SYNTAX } from "../../server/src/sql/duckdb";
import { SPARK_SYNTAX } from "../../server/src/sql/spark";
import { readBody, readStatements, splitCommonTables } from "../../server/src/sql/statements";
import { TSQL_SYNTAX } from "../../server/src/sql/tsql";
import { faultsIn } from "../project/support";

const split = (text, dialect) => readStatements(text, dialect).map(({ role, text }) => `${role}: ${text}`);

describe("a semicolon ends a statement, except inside", () => {
  it.each([
    ["a string", DUCKDB_SYNTAX, "select 'a;''b;'"],
    ["a string that ends in a backslash", DUCKDB_SYNTAX, String.raw`select 'a\', ';'`],
    ["an escape string", DUCKDB_SYNTAX, String.raw`select E'a\';'`],
    ["dollar quotes", DUCKDB_SYNTAX, "select $$a;'$$, $x$ $$; $x$"],
    ["a quoted name", DUCKDB_SYNTAX, 'select 1 as "a;""b"'],
    ["nested comments", DUCKDB_SYNTAX, "select /* a /* ; */ ; */ 1"],
    ["a line comment", DUCKDB_SYNTAX, "select -- it's; here\n 1"],
    ["square brackets", TSQL_SYNTAX, "select 1 as [a;]]'b]"],
    ["a national string", TSQL_SYNTAX, String.raw`select N'a;\'`],
    ["backticks", SPARK_SYNTAX, "select 1 as `a;``'b`"],
    ["a string with backslashes", SPARK_SYNTAX, String.raw`select 'a\';', "b\";"`],
    ["a raw string", SPARK_SYNTAX, String.raw`select r'a\', ';'`],
  ])("%s (%#)", (_, dialect, query) => {
    expect(split(`${query}; select 2;`, dialect)).toEqual([`rows: ${query}`, "deletes: select 2"]);
  });
});

describe("roles", () => {
  it.each([
    [DUCKDB_SYNTAX, "from A.B", "rows"],
    [DUCKDB_SYNTAX, "values (1)", "rows"],
    [DUCKDB_SYNTAX, "(select 1) union (select 2)", "rows"],
    [DUCKDB_SYNTAX, "pivot A.B on x using sum(y)", "rows"],
    [DUCKDB_SYNTAX, "with recursive a(n) using key (n) as (select 1), b as materialized (select 2) from a", "rows"],
    [DUCKDB_SYNTAX, "with a as (select 1) insert into t from a", "setup"],
    [DUCKDB_SYNTAX, "create temp table t as select 1", "setup"],
    [DUCKDB_SYNTAX, "set variable since = (select 1)", "setup"],
    [SPARK_SYNTAX, "table A.B", "rows"],
    [SPARK_SYNTAX, "from A.B insert into t select *", "setup"],
    [SPARK_SYNTAX, "cache table t as select 1", "setup"],
    [TSQL_SYNTAX, "with a as (select 1 as x) select x from a", "rows"],
    [TSQL_SYNTAX, "select x into #t from A.B", "setup"],
    [TSQL_SYNTAX, "with a as (select 1 as x) select x into #t from a", "setup"],
    [TSQL_SYNTAX, "select top (1) @x = x from A.B", "setup"],
    [TSQL_SYNTAX, "select @x += x from A.B", "setup"],
    [TSQL_SYNTAX, "select x = @x", "rows"],
    [TSQL_SYNTAX, "exec A.Report", "setup"],
  ])("$1 is $2", (dialect, text, role) => {
    expect(split(text, dialect)).toEqual([`${role}: ${text}`]);
  });
});

describe("T-SQL needs no semicolons", () => {
  const statements = [
    "declare @a int = (select 1), @b int",
    "declare @t table (x int)",
    "declare c cursor for select x from A.B for update",
    "declare d cursor for with a as (select 1 as x) select x from a",
    "set @a = case when 1 = 1 then 2 else 3 end",
    "insert into #t (x) select x from A.B union all select 2",
    "insert into #t values (1), (2)",
    "insert into #t (select 1)",
    "insert #t exec A.Report",
    "with a as (select 1 as x) insert into #t select x from a",
    "update t set x = 1 from #t as t with (nolock) inner merge join A.B as b on 1 = 1",
    "delete from #t where x in (select 1)",
    "merge #t using A.B on 1 = 1 when matched then update set x = 1 when not matched then insert (x) values (1)",
    "drop table if exists #t",
    "alter table #t drop column x",
    "create table #u with (distribution = round_robin) as with a as (select 1 as x) select x from a",
    "if exists (select 1) drop table #t",
    "if @a = 1 set @a = 2; else begin set @a = 3; select 1 end",
    "while @a < 3 begin set @a += 1 if @a = 2 break end",
    "begin try exec A.Report end try begin catch throw end catch",
    "set nocount on",
    "create table #v (x int references A.B on delete set null)",
    "alter table #t add foreign key (x) references A.B (x) on delete set null on update cascade",
    "begin transaction",
    "commit",
    "select x from A.B order by x offset 1 rows fetch next 2 rows only",
    "select top 1 with ties t.[end], t.open from A.B as t group by x with rollup order by 1",
    "select 1 except select 2 intersect (select 3)",
  ];

  it.each(["\n", " ", ";\n"])("between any two statements joined by %j", (between) => {
    for (const first of statements) {
      for (const second of statements) {
        const found = readStatements(first + between + second, TSQL_SYNTAX).map(({ text }) => text);
        expect(found).toEqual([first, second]);
      }
    }
  });
});

it("gives each statement its line and verb, and LF line ends with references to match", () => {
  const [, query] = readStatements("-- a\r\nSET x = 1;\r\n\r\nSelect 'a\r\nb'\r\nfrom \"A b\".C", DUCKDB_SYNTAX);
  expect(query).toMatchObject({ line: 4, verb: "select", text: "Select 'a\nb'\nfrom \"A b\".C" });
  const [{ span, ...name }] = query.references;
  expect([name, query.text.slice(span.start, span.end)]).toEqual([{ schema: "A b", object: "C" }, '"A b".C']);
});

it.each([
  [DUCKDB_SYNTAX, "select 'a", "unclosed_sql: '"],
  [DUCKDB_SYNTAX, 'select "a', 'unclosed_sql: "'],
  [DUCKDB_SYNTAX, "select /* a /* b */ 1", "unclosed_sql: /*"],
  [DUCKDB_SYNTAX, "select $x$ a $y$", "unclosed_sql: $"],
  [DUCKDB_SYNTAX, "select (1", "unclosed_sql: ("],
  [DUCKDB_SYNTAX, "select [1)]", "unclosed_sql: )"],
  [TSQL_SYNTAX, "select 1\nGO\nselect 2", "batch_separator: GO"],
  [TSQL_SYNTAX, "select 1\ngo 2", "batch_separator: go"],
  [DUCKDB_SYNTAX, `select ${"(".repeat(100_000)}`, "limit_exceeded: ("],
  [TSQL_SYNTAX, "begin ".repeat(100_000), "limit_exceeded: begin"],
])("refuses broken SQL at the mark that is at fault (%#)", (dialect, text, fault) => {
  const file = new FileReading("a.sql", text);
  readBody(file, 0, dialect);
  expect(faultsIn(text, file.problems)).toEqual([fault]);
});

it("takes a column called go for a column", () => {
  const file = new FileReading("a.sql", "select stop,\n  go\nfrom A.B");
  readBody(file, 0, TSQL_SYNTAX);
  expect(file.problems).toEqual([]);
});

it("finds where a query's common table expressions end", () => {
  expect(
    splitCommonTables("with a (x) as (select ')'), [b c] as (select 2) -- why\nselect * from a", TSQL_SYNTAX),
  ).toEqual({
    commonTables: "with a (x) as (select ')'), [b c] as (select 2)",
    query: "select * from a",
  });
  expect(splitCommonTables("select 1", TSQL_SYNTAX)).toEqual({ commonTables: "", query: "select 1" });
});
