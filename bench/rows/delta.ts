// Three million real flights into a keyed Delta table: Heddle beside a hand-written merge, in one warm Spark.
import { resolve } from "node:path";
import { grouped } from "../../server/src/common/wording";
import { type Spark, sparkPython, startSpark } from "../../test/support/livy/spark";
import { checkWork, duckdbValue } from "../harness/duckdb";
import type { Timing } from "../harness/measure";
import { type Bench, type Figure, heddle, type Row, within, writeFiles } from "../harness/row";

const FLIGHTS = resolve("node_modules/vega-datasets/data/flights-3m.parquet");
const VALUES = ["date", "delay", "distance", "origin", "destination"];
const PHASES = ["first", "unchanged", "1% changed"] as const;
const SETTINGS = { "spark.driver.memory": "4g", "spark.sql.shuffle.partitions": "4" };

/** The flights have no key of their own. A change deletes, updates and inserts a third of a percent each. */
function flightsQuery(rows: number, seed: number, changed: boolean): string {
  const all = `select file_row_number as id, ${VALUES} from read_parquet('${FLIGHTS}', file_row_number = true) where id < ${rows}`;
  const lot = `hash(id + ${seed}) % 300`;
  return changed
    ? `with f as (${all}) select * replace (delay + (${lot} = 1)::int as delay) from f where ${lot} <> 0
      union all select * replace (id + ${rows} as id) from f where ${lot} = 2`
    : all;
}

function project(bench: Bench, estate: string, item: string, query: string): string {
  const root = bench.directory("delta");
  writeFiles(root, {
    "heddle.yml": `estates:\n  only: { ${estate} }\n`,
    [`Lakehouse/${item}/Tables/Raw.Flight.sql`]: `/*\nTable ID: Raw.Flight\nPrimary key: id\n*/\n${query};\n`,
  });
  return root;
}

/** With the same columns, and none of Heddle's checks for blank or repeated keys and for stability. */
function handWrittenMerge(table: string, source: string): string {
  const each = (text: (name: string) => string, joint = ", "): string => VALUES.map(text).join(joint);
  return `merge into ${table} t using ${source} s on t.id = s.id
    when matched and not (${each((name) => `t.${name} <=> s.${name}`, " and ")})
      then update set ${each((name) => `${name} = s.${name}`)}, row_update_datetime = current_timestamp()
    when not matched then insert (id, ${VALUES}, row_insert_datetime, row_update_datetime, row_delete_datetime)
      values (s.id, ${each((name) => `s.${name}`)}, current_timestamp(), current_timestamp(), timestamp '9999-12-31')
    when not matched by source then delete`;
}

/** Both times are on the clock. The processor time is the JVM's, and for Heddle its own process's too. */
async function timed<Result>(spark: Spark, work: () => Promise<Result>): Promise<Timing & { result: Result }> {
  const jvmMilliseconds = async (): Promise<number> => {
    const fields = await spark.run("print(open(f'/proc/{spark.sparkContext._gateway.proc.pid}/stat').read())");
    const [user, system] = fields.split(" ").slice(13, 15);
    return (Number(user) + Number(system)) * 10;
  };
  const [cpuBefore, started] = [await jvmMilliseconds(), performance.now()];
  const result = await work();
  const milliseconds = performance.now() - started;
  return { result, milliseconds, cpuMilliseconds: (await jvmMilliseconds()) - cpuBefore };
}

async function compare(bench: Bench, spark: Spark, rows: number): Promise<Figure[]> {
  const file = `${bench.directory("flights")}/flights.parquet`;
  const source = `parquet.\`${file}\``;
  const onSpark = project(bench, `engine: spark, livy: "${spark.url}"`, `Of${rows}`, `select * from ${source}`);
  const onDuckDb = project(bench, "engine: duckdb", "Twin", `select * from '${file}'`);
  const [own, byHand] = [`lakehouse_of${rows}__raw.flight`, `by_hand_${rows}`];
  const counts = ({ stdout }: { stdout: string }): string[] =>
    ["read", "inserted", "updated", "deleted", "rejected"].map(
      (name) => JSON.parse(stdout).nodes[0].rows[`rows_${name}`],
    );

  const figures: Figure[] = [];
  for (const phase of PHASES) {
    await duckdbValue(":memory:", `copy (${flightsQuery(rows, bench.seed, phase === "1% changed")}) to '${file}'`);
    if (phase === "first") {
      for (const root of [onSpark, onDuckDb]) await heddle(root, ["build"]);
      await spark.sql(`create table ${byHand} using delta as select * from ${own}`);
    }
    const load = await timed(spark, () => heddle(onSpark, ["load", "--json"]));
    const merge = await timed(spark, () => spark.sql(handWrittenMerge(byHand, source)));
    checkWork("Heddle on Spark", counts(load.result), counts(await heddle(onDuckDb, ["load", "--json"])));
    const digest = (table: string): Promise<string[][]> =>
      spark.sql(`select count(*), bit_xor(xxhash64(id, ${VALUES})) from ${table}`);
    checkWork("Heddle on Spark", await digest(own), await digest(byHand));
    figures.push({
      work: `Keyed Delta load of ${grouped(rows)} flights: ${phase}`,
      heddle: { ...load, cpuMilliseconds: (load.cpuMilliseconds ?? 0) + (load.result.cpuMilliseconds ?? 0) },
      peers: { "hand-written merge": merge },
      verdicts: [within(1.25, load.milliseconds, merge.milliseconds, "a hand-written Delta merge")],
    });
  }
  return figures;
}

export const delta: Row = async (bench) => {
  if (!sparkPython) return [{ work: "Keyed Delta load", heddle: "left out: run .ci/install/spark.sh" }];
  const spark = await startSpark(SETTINGS);
  try {
    // Whichever went first would otherwise pay for the JVM's warming up.
    await compare(bench, spark, 30_000);
    return await compare(bench, spark, bench.size(3_000_000));
  } finally {
    await spark.stop();
  }
};
