import { join } from "node:path";
import { grouped } from "../../server/src/common/wording";
import { checkWork, duckdbValue } from "../harness/duckdb";
import type { Timing } from "../harness/measure";
import { type Bench, type Figure, faster, fastestOf, type Row } from "../harness/row";
import { HEDDLE } from "../tools/heddle";
import { builtProject, eachPeer } from "../tools/projects";
import type { Tool } from "../tools/tool";

const TARGETS = { dbtCore: 5, fastest: 2 };
const LIMIT_MILLISECONDS = 120_000;
const TABLES_CHECKED = 100;

/** The last tables are checked, as their rows come through every layer. */
async function timeLoad(bench: Bench, tool: Tool, size: number, limitMilliseconds?: number): Promise<Timing> {
  const { cwd, tables } = await builtProject(bench, tool, size);
  const run = await tool.run(cwd, tool.firstLoad, limitMilliseconds);
  if (run.capped) return run;
  const checked = tables.slice(-TABLES_CHECKED);
  const rows = checked.map((table) => `select id, amount from ${tool.relation(table)}`).join(" union all ");
  const expected = checked
    .flatMap(({ amounts }) => amounts)
    .reduce((sum, amount, at) => sum + ((at % 50) + 1) * amount, 0);
  checkWork(tool.name, await duckdbValue(join(cwd, tool.database), `select sum(id * amount) from (${rows})`), expected);
  return run;
}

async function figureOf(
  bench: Bench,
  size: number,
  timePeer: (tool: Tool, own: Timing) => Promise<Timing | string>,
): Promise<Figure> {
  const own = await timeLoad(bench, HEDDLE, size);
  const peers = await eachPeer((tool) => timePeer(tool, own));
  return {
    work: `Load of ${grouped(size)} small keyed tables`,
    heddle: own,
    peers,
    verdicts: [faster(TARGETS.dbtCore, own, peers, "dbt-core"), faster(TARGETS.fastest, own, peers)],
  };
}

export const smallTables: Row = async (bench) => {
  const [few, many] = [bench.size(300), bench.size(3000)];
  const small = await figureOf(bench, few, (tool) => timeLoad(bench, tool, few, LIMIT_MILLISECONDS));
  const large = await figureOf(bench, many, async (tool, own) => {
    const earlier = small.peers?.[tool.name];
    const isDbtCore = tool.name === "dbt-core";
    if (typeof earlier === "string") return earlier;
    if (!isDbtCore && tool.name !== fastestOf(small.peers ?? {})?.peer) return `not run: not the fastest at ${few}`;
    // A peer runs only until the target is decided.
    const decided = own.milliseconds * (isDbtCore ? TARGETS.dbtCore : TARGETS.fastest) * 1.05;
    return timeLoad(bench, tool, many, Math.min(decided, LIMIT_MILLISECONDS));
  });
  return [small, large];
};
