// One PostgreSQL table copied to DuckDB, and then twice its rows, to see whether memory follows them.
import { join, resolve } from "node:path";
import { grouped } from "../../server/src/common/wording";
import { postgresProgram, startPostgres } from "../../test/support/postgres";
import { checkWork, duckdbValue } from "../harness/duckdb";
import type { Timing } from "../harness/measure";
import { orLeftOut, runPeer } from "../harness/peers";
import { type Bench, faster, heddle, type Row, within, writeFiles } from "../harness/row";

const DLT = {
  name: "dlt-postgres",
  packages: ["dlt[duckdb,parquet,sql-database]==1.31.0", "connectorx==0.4.6", "psycopg2-binary==2.9.13"],
};

/** dlt's other backends fetch each row as a Python object, and are left out. */
const BACKENDS = { "dlt, ConnectorX": ["connectorx"], "dlt, ConnectorX streamed": ["connectorx", "arrow_stream"] };

const LIMIT = "200MB";

const checksumOf = (table: string): string =>
  `select concat_ws(' ', count(*), sum(customer_id), sum((amount * 100)::bigint), sum(length(status || note)),
    count(*) filter (where gift), sum(extract(microseconds from updated_at)::bigint)) from ${table}`;

function ordersOf(rows: number, seed: number): string {
  const draw = (salt: number, limit: number): string =>
    `(hashint8extended(id, ${seed + salt}) & 2147483647) % ${limit}`;
  return `create unlogged table orders as
    select id, (${draw(1, 100_000)})::int as customer_id, (array['new', 'paid', 'shipped', 'returned'])[1 + ${draw(2, 4)}] as status,
      (${draw(3, 1_000_000)} / 100.0)::numeric(12,2) as amount, timestamptz '2026-01-01' + id * interval '1.000123 s' as updated_at,
      ${draw(4, 3)} = 0 as gift, md5(id || ' ${seed}') as note
    from generate_series(1::bigint, ${rows}) as id`;
}

async function copyWithHeddle(
  bench: Bench,
  url: string,
  query: string,
  checksum: unknown,
  setting = "",
): Promise<Timing> {
  const cwd = bench.directory("heddle");
  writeFiles(cwd, {
    "heddle.yml": `estates:\n  local:\n    engine: duckdb\n    connections:\n      app: ${url}\n    ${setting}\n`,
    "Warehouse/Main/Raw.Orders.yml": `Table ID: Raw.Orders\nSource:\n  postgres: app\n  query: ${query}\n`,
  });
  await heddle(cwd, ["build"]);
  const timing = await heddle(cwd, ["load"]);
  const { stdout } = await heddle(cwd, ["query", "--json", "--item", "Warehouse/Main", checksumOf("Raw.Orders")]);
  checkWork("Heddle", Object.values(JSON.parse(stdout)[0]), checksum);
  return timing;
}

async function copyWithDlt(bench: Bench, url: string, backend: readonly string[], checksum: unknown): Promise<Timing> {
  const cwd = bench.directory("dlt");
  const args = [
    resolve("bench/programs/dlt_postgres.py"),
    url.replace("postgres:", "postgresql+psycopg2:"),
    ...backend,
  ];
  const timing = await runPeer(DLT, { program: "python", args, cwd });
  checkWork("dlt", await duckdbValue(join(cwd, "estate.duckdb"), checksumOf("loaded.orders")), checksum);
  return timing;
}

export const postgres: Row = async (bench) => {
  const rows = bench.size(5_000_000);
  const work = `Postgres to DuckDB, ${grouped(rows)} rows`;
  if (!postgresProgram) return [{ work, heddle: "needs PostgreSQL" }];
  const server = await startPostgres();
  try {
    const { url, sql } = await server.database();
    await sql(ordersOf(rows, bench.seed));
    // The first reader would otherwise pay for marking every row as committed.
    await sql("vacuum analyze orders");
    const checksum = await sql(checksumOf("orders"));
    const own = await copyWithHeddle(bench, url, "select * from orders", checksum);
    const peers: Record<string, Timing | string> = {};
    for (const [name, backend] of Object.entries(BACKENDS)) {
      peers[name] = await orLeftOut(() => copyWithDlt(bench, url, backend, checksum));
    }
    const twice = "select * from orders union all select * from orders";
    const twiceChecksum = await sql(checksumOf(`(${twice}) as twice`));
    const larger = await copyWithHeddle(bench, url, twice, twiceChecksum);
    const limited = await copyWithHeddle(bench, url, twice, twiceChecksum, `memory limit: ${LIMIT}`);
    const flat = within(
      1.25,
      larger.peakMegabytes ?? Number.NaN,
      own.peakMegabytes ?? Number.NaN,
      "the memory of half the rows",
    );
    return [
      { work, heddle: own, peers, verdicts: [faster(2, own, peers)] },
      { work: `The same, ${grouped(rows * 2)} rows`, heddle: larger, verdicts: [flat] },
      { work: `The same, with a \`memory limit\` of ${LIMIT}`, heddle: limited },
    ];
  } finally {
    await server.stop();
  }
};
