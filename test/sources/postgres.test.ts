import { expect, it } from "vitest";
import { LOCAL_ESTATE } from "../support/heddle";
import { freePort } from "../support/postgres";
import { describeOnPostgres, intoSqlServer, range, sourceTable } from "./support";

const Source = { postgres: "app", table: "t" };

/** A PostgreSQL type, the DuckDB type that it becomes, and pairs of a value and how DuckDB prints it. */
const TYPES: [string, string, ...(string | [string, string])[]][] = [
  ["boolean", "BOOLEAN", ["t", "true"]],
  ["smallint", "SMALLINT", "-32768"],
  ["bigint", "BIGINT", "9223372036854775807", "-9223372036854775808"],
  ["real", "FLOAT", "3.4028235e+38", ["NaN", "nan"]],
  ["double precision", "DOUBLE", "0.30000000000000004", "5e-324", ["-Infinity", "-inf"]],
  ["numeric(38,10)", "DECIMAL(38,10)", "1234567890123456789012345678.0123456789"],
  ["numeric(3,-2)", "DECIMAL(5,0)", "12300"],
  ["numeric(60,30)", "VARCHAR", `${"9".repeat(30)}.${"1".repeat(30)}`],
  ["numeric", "VARCHAR", `0.${"0".repeat(50)}1`, "NaN", "Infinity"],
  ["money", "DECIMAL(19,2)", "-92233720368547758.08", "1234.50"],
  ["text", "VARCHAR", "", "\\N", 'tab\t"line"\r\n\\n \\\\ \b\f\v', "\uFEFFé😀"],
  ["char(4)", "VARCHAR", ["007", "007 "]],
  ["date", "DATE", "2026-02-03", "infinity", ["0044-03-15 BC", "0044-03-15 (BC)"], "12345-01-01"],
  [
    "timestamp",
    "TIMESTAMP",
    "2026-02-03 04:05:06.000001",
    "-infinity",
    ["0044-03-15 12:00 BC", "0044-03-15 (BC) 12:00:00"],
  ],
  [
    "timestamptz",
    "TIMESTAMP WITH TIME ZONE",
    ["2026-03-01 10:00:00.123456+02", "2026-03-01 08:00:00.123456+00"],
    "1800-01-01 00:00:00+00",
    "infinity",
  ],
  ["time", "TIME", "23:59:59.999999", "24:00:00"],
  ["timetz", "TIME WITH TIME ZONE", "12:00:00+05:30"],
  ["interval", "INTERVAL", "1 year 2 months -3 days 04:05:06.789", "-1 month 3 days -00:00:00.000001"],
  ["uuid", "UUID", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"],
  ["json", "JSON", '{"n": 0.12345678901234567890123,\n "s": "a\\\\b\\"\\n"}', "null"],
  ["jsonb", "JSON", '{"n": 123456789012345678901234567890}'],
  ["bytea", "BLOB", ["\\x00ff5c", "\\x00\\xFF\\x5C"], ""],
  ["bigint[]", "BIGINT[]", ["{9007199254740993,NULL}", "[9007199254740993, NULL]"], ["{}", "[]"]],
  ["text[]", "VARCHAR[]", ['{"a,{b}","NULL",NULL,"","q\\"\\\\"}', `['a,{b}', 'NULL', NULL, '', 'q"\\\\']`]],
  ["timestamp[]", "TIMESTAMP[]", ['{"2026-01-01 00:00:00.5"}', "['2026-01-01 00:00:00.5']"]],
  ["mood", "VARCHAR", "so so"],
  ["mood[]", "VARCHAR[]", ["{ok}", "[ok]"]],
  ["price", "DECIMAL(6,2)", "9999.99"],
  ["price[]", "DECIMAL(6,2)[]", ["{1.5}", "[1.50]"]],
  ["inet", "VARCHAR", "192.0.2.0/24"],
  ["int4range", "VARCHAR", "[1,5)"],
];

const UNUSUAL_SERVER = {
  datestyle: "German, DMY",
  timezone: "Asia/Kolkata",
  intervalstyle: "sql_standard",
  extra_float_digits: -5,
  bytea_output: "escape",
};

describeOnPostgres("a postgres source", UNUSUAL_SERVER, (tableOn) => {
  it.skipIf(intoSqlServer).each(["postgres", "postgres_cdc"])(
    "brings every common type exactly, by %s",
    async (kind) => {
      const valuesAt = (row: number, side: 0 | 1) =>
        TYPES.map(([, , ...values]) => (Array.isArray(values[row]) ? values[row][side] : (values[row] ?? null)));
      const literal = (value) => (value === null ? "null" : `$v$${value}$v$`);
      const table = await tableOn(
        `create type mood as enum ('ok', 'so so'); create domain amount as numeric(6,2); create domain price as amount;
      create table t (id int primary key, ${TYPES.map(([type], at) => `c${at} ${type}`)})`,
        { "Primary key": "id", Source: { [kind]: "app", table: "t" } },
        { TZ: "America/St_Johns" },
      );
      await table.load();
      const ids = [0, 1, 2, 3, 4];
      await table.sql(
        `set intervalstyle = postgres; insert into t values ${ids.map((id) => `(${id}, ${valuesAt(id, 0).map(literal)})`)}`,
      );
      await table.load();

      const rows = await table.query(
        `select ${TYPES.map((_, at) => `to_json(c${at}::varchar)::varchar v${at}, typeof(c${at}) t${at}`)} from Raw.T order by id`,
      );
      expect(TYPES.map((_, at) => rows[0][`t${at}`])).toEqual(TYPES.map(([, type]) => type));
      expect(rows.map((row) => TYPES.map((_, at) => JSON.parse(row[`v${at}`])))).toEqual(
        ids.map((id) => valuesAt(id, 1)),
      );
    },
  );

  it.skipIf(intoSqlServer)(
    "refuses a value that DuckDB's type cannot hold, and keeps its text if told to",
    async () => {
      const table = await tableOn("create table t (n numeric(5,2), grid int[]); insert into t values ('NaN', '{1}')", {
        Source,
      });
      expect(await table.failure()).toMatch(/NaN.*declare its column as varchar/);
      await table.sql("update t set n = 1, grid = '{{1,2},{3,4}}'");
      expect(await table.failure()).toMatch(/grid holds an array with several dimensions/);

      await table.sql("update t set n = 'NaN'");
      table.edit({ Schema: { n: "varchar", grid: "varchar" } });
      await table.load("--build", "--yes");
      expect(await table.rows("n, grid")).toEqual(["NaN {{1,2},{3,4}}"]);
    },
  );

  it("reads a query, with rows that are empty or larger than a buffer", async () => {
    const query = "select repeat('x', n) as text from unnest(array[0, 5000000, 0]) n; -- all of them";
    const table = await tableOn("", { Source: { postgres: "app", query } });
    await table.load();
    expect(await table.query("select len(text) as n from Raw.T order by 1")).toEqual([
      { n: 0 },
      { n: 0 },
      { n: 5_000_000 },
    ]);
  });

  it("adds and widens columns as the source does, and refuses a change that would lose something", async () => {
    const table = await tableOn("create table t (id int, n numeric(4,1)); insert into t values (1, 1.5)", {
      Source,
      Cursor: "id",
    });
    await table.load();
    await table.sql(`alter table t alter id type bigint, alter n type numeric(6,3), add note text default 'new';
      insert into t values (5000000000, 1.125)`);
    const { messages } = await table.load();
    expect(messages.map(({ code }) => code)).toEqual(["column_widened", "column_widened", "column_added"]);
    await table.load();
    expect(await table.rows("id, cast(n as varchar), note")).toEqual(["1 1.500 null", "5000000000 1.125 new"]);

    await table.sql("alter table t alter n type text; insert into t values (5000000001, 'many')");
    expect(await table.failure()).toMatch(/'many' does not fit the decimal\(6,3\) column n/i);
  });

  it("loads rows that commit late or share the position, and none twice", async () => {
    const setup = "create table t (id int, at timestamptz); insert into t values (1, '2026-03-01 12:00:00Z')";
    for (const [header, ids] of [
      [{}, ["1", "3", "4"]],
      [{ Lookback: "1m" }, ["1", "2", "3", "4"]],
    ]) {
      const table = await tableOn(setup, { Source, Cursor: "at", ...header });
      await table.load();
      await table.sql("insert into t values (2, '2026-03-01 11:59:58Z'), (3, '2026-03-01 12:00:00Z'), (4, null)");
      await table.load();
      expect((await table.load()).rows.rows_inserted).toBe(0);
      expect(await table.rows()).toEqual(ids);
    }
  });

  it("keeps the batches that committed before a failure, and carries on from them", async () => {
    const table = await tableOn(
      "create table t as select n / 4 as id, 'x' as v from generate_series(0, 39) n; update t set v = null where id = 5",
      { Source, Cursor: "id", "Batch size": 6, "Not null": ["v"] },
    );
    expect(await table.failure()).toMatch(/null_column/);
    expect(await table.rows()).toHaveLength(16);
    await table.sql("update t set v = 'x'");
    expect((await table.load()).rows.rows_inserted).toBe(24);

    await table.sql("update t set v = null where id = 9");
    await table.failure(["--reload", "--yes"]);
    expect(await table.rows()).toEqual(range(0, 9).flatMap((id) => [id, id, id, id]));
  });

  it("appends exactly the source's rows, however often it is killed", async () => {
    const table = await tableOn("create table t as select generate_series(1, 100) as id", {
      Source,
      Cursor: "id",
      "Batch size": 7,
    });
    for (const [event, times] of [
      ["table_progress", 1],
      ["table_committing", 2],
      ["table_committing", 3],
      ["table_committing", 5],
    ]) {
      const { child, output, ended } = table.start("load", "--events", "jsonl");
      child.stderr.on("data", () => output.stderr.split(event).length > times && child.kill("SIGKILL"));
      await ended;
    }
    await table.load();
    expect(await table.rows()).toEqual(range(1, 100));
  });

  it("takes a column that the source has just gained as its cursor, and appends no row twice", async () => {
    const table = await tableOn("create table t as select 1 as id", { Source, Cursor: "id" });
    await table.load();
    await table.sql("alter table t add version int default 7");
    table.edit({ Cursor: "version" });
    expect(await table.failure(["--build"])).toMatch(/rows from before the column version.*--reload/s);
    await table.load("--reload", "--yes");
    expect(await table.rows("id, version")).toEqual(["1 7"]);
  });

  it("replaces a whole group when one of its rows is new", async () => {
    const table = await tableOn(
      "create table t (id int, day int); insert into t values (1, 1), (2, 1), (3, null), (4, 2)",
      { Source, Cursor: "id", "Replace key": "day", "Batch size": 1 },
    );
    await table.load();
    await table.sql("delete from t where id = 2; insert into t values (5, 1), (6, null)");
    expect((await table.load()).replaced_keys).toEqual({ columns: ["day"], values: ["1", "NULL"], truncated: false });
    expect(await table.rows()).toEqual(["1", "3", "4", "5", "6"]);
  });

  it.skipIf(intoSqlServer)("signs in with a password that holds any character", async () => {
    const PASSWORD = "p@ss/w#rd%41";
    const setup = `create table t as select 1 as id; create role reader login password '${PASSWORD}'; grant select on t to reader`;
    const table = await tableOn(setup, { Source }, { PASSWORD });
    const connect = (login: string) =>
      table.write({
        "heddle.yml": `${LOCAL_ESTATE}    connections:\n      app: ${table.url.replace("postgres@", `${login}@`)}\n`,
      });
    connect("reader:${PASSWORD}");
    expect((await table.load()).rows.rows_inserted).toBe(1);
    connect("reader:wrong");
    expect(await table.failure()).toMatch(/password authentication failed/);
  });

  it("is retryable when the server is lost, but not when the query is wrong, and names no secret", async () => {
    const query =
      "select n as id from generate_series(1, 200000) n where n < 200000 or pg_terminate_backend(pg_backend_pid())";
    const table = await tableOn("", { Source: { postgres: "app", query } });
    await table.failure([], 75);
    expect(await table.rows()).toEqual([]);

    const header = { Source: { postgres: "app", query: "select ${WORD} as id" }, Schema: { id: "int" } };
    const wrong = await sourceTable(header, { env: { APP: table.url, WORD: "hunter2" } });
    expect(await wrong.failure()).toMatch(/column \\"\*\*\*\\" does not exist/);

    const APP = `postgres://me:hunter2@127.0.0.1:${await freePort()}/app`;
    const refused = await (await sourceTable(header, { env: { APP, WORD: "1" } })).failure([], 75);
    expect(refused).toMatch(/ECONNREFUSED/);
    expect(refused).not.toMatch(/hunter2/);
  });
});
