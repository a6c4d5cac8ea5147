// One keyed table from a Parquet file: loaded first, again unchanged, and again with 1% of its rows changed.
import { copyFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { grouped } from "../../server/src/common/wording";
import { checkWork, duckdbValue } from "../harness/duckdb";
import { measure, type Timing } from "../harness/measure";
import { orLeftOut, runPeer } from "../harness/peers";
import { type Bench, type Figure, faster, type Row, within, writeFiles } from "../harness/row";
import { HEDDLE } from "../tools/heddle";
import { PEER_TOOLS } from "../tools/projects";
import type { Model, Tool } from "../tools/tool";

const STAGES = ["first", "unchanged", "1% changed"];
const COLUMNS = "id, departed_at, origin, destination, delay, distance";
const FLIGHTS: Model = {
  table: { schema: "Air", name: "Flight" },
  query: () => `select ${COLUMNS} from read_parquet('flights.parquet')`,
  checksKey: true,
};

interface Input {
  readonly file: string;
  readonly checksum: string;
}

const checksumOf = (relation: string): string =>
  `select sum(hash(id, epoch(departed_at), origin, destination, delay::bigint, distance::bigint)) from ${relation}`;

async function writeInput(bench: Bench, rows: number, changedShare: number): Promise<Input> {
  const file = join(bench.directory("flights"), "flights.parquet");
  const draw = (what: string, limit: number): string =>
    `(hash(hash(id, '${what}', ${bench.seed})) % ${limit})::integer`;
  const airport = (what: string): string =>
    `chr(65 + ${draw(what, 220)} % 26) || chr(65 + ${draw(what, 220)} // 26) || 'X'`;
  const query = `select id, timestamp '2025-01-01' + to_minutes(${draw("departure", 525_600)}) as departed_at,
    ${airport("origin")} as origin, ${airport("destination")} as destination,
    ${draw("delay", 200)} - 20 + (${draw("change", 100)} < ${changedShare * 100})::integer as delay,
    ${draw("distance", 3000)} as distance
    from range(1, ${rows + 1}) as numbers (id)`;
  return { file, checksum: await duckdbValue(":memory:", `copy (${query}) to '${file}'; ${checksumOf(`'${file}'`)}`) };
}

interface Loader {
  readonly name: string;
  readonly database: string;
  readonly relation: string;
  prepare?(cwd: string): Promise<unknown>;
  load(cwd: string, isFirst: boolean): Promise<Timing>;
}

function loaderOf(tool: Tool): Loader {
  return {
    name: tool.name,
    database: tool.database,
    relation: tool.relation(FLIGHTS.table),
    prepare(cwd) {
      writeFiles(cwd, { ...tool.configuration(), ...tool.filesOf(FLIGHTS) });
      return tool.run(cwd, tool.build);
    },
    load: (cwd, isFirst) => tool.run(cwd, isFirst ? tool.firstLoad : tool.laterLoad),
  };
}

const DLT_PEER = { name: "dlt", packages: ["dlt[duckdb,parquet]==1.31.0"] };

const DLT: Loader = {
  name: DLT_PEER.name,
  database: "estate.duckdb",
  relation: "loaded.flight",
  load: (cwd) => runPeer(DLT_PEER, { program: "python", args: [resolve("bench/programs/dlt_merge.py")], cwd }),
};

const BY_HAND: Loader = {
  name: "hand-written SQL",
  database: "estate.duckdb",
  relation: "flight",
  load: (cwd, isFirst) =>
    measure({
      program: process.execPath,
      args: [resolve("node_modules/.cache/hand-written.js"), isFirst ? "first" : "later"],
      cwd,
    }),
};

async function timeStages(bench: Bench, loader: Loader, inputs: readonly Input[]): Promise<Timing[]> {
  const cwd = bench.directory("large");
  const timings: Timing[] = [];
  for (const { file, checksum } of inputs) {
    const isFirst = timings.length === 0;
    copyFileSync(file, join(cwd, "flights.parquet"));
    if (isFirst) await loader.prepare?.(cwd);
    timings.push(await loader.load(cwd, isFirst));
    checkWork(loader.name, await duckdbValue(join(cwd, loader.database), checksumOf(loader.relation)), checksum);
  }
  return timings;
}

export const largeTable: Row = async (bench) => {
  const rows = bench.size(3_000_000);
  const original = await writeInput(bench, rows, 0);
  const inputs = [original, original, await writeInput(bench, rows, 0.01)];
  const own = await timeStages(bench, loaderOf(HEDDLE), inputs);
  const byHand = await timeStages(bench, BY_HAND, inputs);
  const others: [string, Timing[] | string][] = [];
  for (const loader of [...PEER_TOOLS.map(loaderOf), DLT]) {
    others.push([loader.name, await orLeftOut(() => timeStages(bench, loader, inputs))]);
  }
  return own.map((heddle, at): Figure => {
    const peers = Object.fromEntries(
      others.map(([name, each]) => [name, typeof each === "string" ? each : (each[at] ?? "")]),
    );
    const { milliseconds = Number.NaN } = byHand[at] ?? {};
    return {
      work: `Keyed load of ${grouped(rows)} rows, ${STAGES[at]}`,
      heddle,
      peers: { ...peers, [BY_HAND.name]: byHand[at] ?? "" },
      verdicts: [
        faster(3, heddle, peers, "dbt-core"),
        faster(2, heddle, peers),
        within(1.25, heddle.milliseconds, milliseconds, "the time of hand-written SQL"),
      ],
    };
  });
};
