import { DuckDBInstance } from "@duckdb/node-api";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { FileReading } from "../../server/src/common/file-reading";
import { DUCKDB_SYNTAX } from "../../server/src/sql/duckdb";
import { SPARK_SYNTAX } from "../../server/src/sql/spark";
import { readBody } from "../../server/src/sql/statements";
import { TSQL_SYNTAX } from "../../server/src/sql/tsql";

const relationsIn = (text, dialect) =>
  readBody(new FileReading("", text), 0, dialect).flatMap(({ tableNames }) =>
    tableNames.map(({ parts }) => parts.join(".")),
  );

describe("DuckDB's own parser finds the same tables", () => {
  let instance: DuckDBInstance;
  let tablesIn: (query: string) => Promise<string[]>;
  beforeAll(async () => {
    instance = await DuckDBInstance.create();
    const connection = await instance.connect();
    tablesIn = async (query) => {
      const reader = await connection.runAndReadAll("select json_serialize_sql($1::varchar)::varchar", [query]);
      const tables = [];
      const tree = JSON.parse(String(reader.getRows()[0][0]), (_, node) => {
        if (node?.type === "BASE_TABLE" && node.schema_name) {
          tables.push([node.catalog_name, node.schema_name, node.table_name].filter(Boolean).join("."));
        }
        return node;
      });
      expect(tree.error_message).toBeUndefined();
      return [...new Set(tables)].sort();
    };
  });
  afterAll(() => instance.closeSync());
  const agree = async (query) => {
    expect([...new Set(relationsIn(query, DUCKDB_SYNTAX))].sort()).toEqual(await tablesIn(query));
  };

  it.each([
    "select a.x, b.y from A.B a, C.D as b where a.x in (select e.z from E.F e)",
    'select * from "A b"."C ""d""" join c.d.e using (x, y), F . /* here */ G',
    "select * from (A.B join C.D on true), ((select * from E.F) union (from G.H))",
    "select * from A.B a join C.D c on a.x = any([c.x, c.y]) and case when a.y then c.y end, E.F",
    "with a as (from A.B), b as (select a.x, a.y from a) select b.x from b, a",
    "select * from (with a as (from A.B), b as (from a) from b), C.D",
    "from A.B a select a.x, a.y",
    "from a: A.B, c: C.D",
    "select extract(year from a.day), trim(both 'x' from a.name), substring(a.name from a.n for 2) from A.B a",
    "select extract(year from (select max(c.day) from C.D c))",
    "select a.x is distinct from a.y, a.x is not distinct from a.z from A.B a",
    "select distinct on (a.x, a.y) * from A.B a",
    "select * from A.B a, unnest(a.items) u, lateral (select a.s.x, a.s.y from C.D)",
    "select * from main.range(3), read_csv('A.B'), 'data/a.csv', \"b.csv\"",
    "select a.x from A.B a group by a.x, a.y having true order by a.x, a.y limit 1",
    "select * from A.B a window w as (order by a.x), v as (order by a.y, a.z) qualify true",
    "select * from A.B a asof join C.D c on a.t >= c.t positional join E.F anti join G.H using (x)",
    "select * from A.B pivot (sum(x) for y in (1, 2) group by z), C.D",
    "select * from (pivot A.B on x in (1, 2) using sum(y) group by z)",
    "unpivot A.B on a, b into name n value v",
    "select * from A.B a using sample 10",
    "select * from A.B tablesample 10%, C.D",
    "select * from (values (1, 2), (3, 4)) v(a, b), A.B",
    "select * from unnest([1]) with ordinality, A.B",
    "table A.B union all table C.D",
    "select * from (summarize A.B)",
    "select 1 as from, a.x, {'from': a.y}, a.from, a.join from A.B a",
    "select 1., .5, 1.e3 from A.B",
    "select 'from X.Y', $$from X.Y$$ /* from X.Y */ from A.B -- , X.Y",
    "select * from Données.Été, 数据.表, Sales.Order, Sales.Sales sales join Sales.Line on true",
    "select * from A.B a join C.D on a.x = option, E.F",
    "select * from A.B a join C.D on set > 1 and update is null, E.F",
    "select * from A.B merge, C.D option, E.F",
    "select update, a.x, insert, a.y, delete, a.z from A.B a",
    "select * from json.Events, text.Notes",
  ])("%s", agree);

  it("in random queries", async () => {
    const table = fc.constantFrom("A.B", '"a b"."from"', "C.Order", "x.y.z", "local", "range(3)", "'a.csv'");
    const { query } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom("t.x", "'from t.x'", "extract(day from t.x)", "t.x is distinct from t.y", "[t.x, t.y]"),
        tie("query").map((query) => `(${query})`),
      ),
      source: fc.oneof(
        { maxDepth: 3 },
        table,
        table.map((name) => `${name} as t`),
        tie("query").map((query) => `(${query}) q`),
        fc.tuple(tie("source"), table, tie("value")).map(([a, b, on]) => `${a} left join ${b} on ${on}`),
        fc.tuple(tie("source"), tie("source")).map(([a, b]) => `${a}, ${b}`),
      ),
      query: fc
        .tuple(tie("value"), tie("source"), fc.constantFrom("", "where t.x", "order by t.x, t.y"), fc.boolean())
        .map(([value, source, tail, fromFirst]) =>
          fromFirst ? `from ${source} select ${value}, t.z ${tail}` : `select ${value}, t.z from ${source} ${tail}`,
        ),
    }));
    await fc.assert(fc.asyncProperty(query, agree), { numRuns: 200 });
  });
});

it.each([
  [DUCKDB_SYNTAX, "insert or replace into A.B (x) select * from C.D", "A.B C.D"],
  [DUCKDB_SYNTAX, "delete from A.B using C.D, E.F where true", "A.B C.D E.F"],
  [DUCKDB_SYNTAX, "update A.B as b set x = c.x, y = c.y from C.D c", "A.B C.D"],
  [DUCKDB_SYNTAX, "create temp view v as from A.B", "A.B"],
  [DUCKDB_SYNTAX, "pivot A.B b on b.x, b.y using sum(b.z), max(b.z)", "A.B"],
  [TSQL_SYNTAX, "select * from [A b].[C]]d] with (nolock), E.F (nolock), #t, @t", "A b.C]d E.F"],
  [TSQL_SYNTAX, "select * from Db.A.B join Server.Db.A.B on 1 = 1 join Db..B on 1 = 1", "Db.A.B Server.Db.A.B Db..B"],
  [
    TSQL_SYNTAX,
    "select * from A.B b cross apply A.Split(b.x) outer apply b.xml.nodes('/a') n(x) cross apply C.D",
    "A.B C.D",
  ],
  [TSQL_SYNTAX, "merge into A.B t using C.D s on 1 = 1 when matched then update set t.x = s.x, t.y = s.y;", "A.B C.D"],
  [TSQL_SYNTAX, "insert A.B (x) select 1 delete C.D truncate table E.F", "A.B C.D E.F"],
  [TSQL_SYNTAX, "select b.x into dbo.Scratch from A.B b", "A.B"],
  [TSQL_SYNTAX, "select * from A.B for system_time all, C.D", "A.B C.D"],
  [SPARK_SYNTAX, "select * from `A b`.`C` b lateral view explode(b.items) i as x, y", "A b.C"],
  [SPARK_SYNTAX, "select * from delta.`/data/a` join parquet.`abfss://a` join json.Events", "json.Events"],
  [SPARK_SYNTAX, 'select "from A.B" from C.D d distribute by d.x, d.y', "C.D"],
  [SPARK_SYNTAX, "select * from Sales.2024_orders", "Sales.2024_orders"],
  [SPARK_SYNTAX, "insert overwrite table A.B select * from C.D", "A.B C.D"],
])("$1 names $2", (dialect, text, names) => {
  expect(relationsIn(text, dialect).join(" ")).toBe(names);
});
