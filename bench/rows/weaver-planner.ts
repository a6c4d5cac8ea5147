// Both planners in a running process, from the same catalogue rows to the same ordered plan.
import { resolve } from "node:path";
import { estateOf } from "../../server/src/catalogue/weaver/read-estate";
import { grouped } from "../../server/src/common/wording";
import { weaverMapping } from "../../test/plan/oracle/weaver-rows";
import { checkWork } from "../harness/duckdb";
import { median, type Timing } from "../harness/measure";
import { orLeftOut, runPeer } from "../harness/peers";
import { faster, type Row, writeFiles } from "../harness/row";
import { loadedCatalogue, planEverything } from "../installed-estate";
import { layeredEstate } from "../layered-estate";

const WEAVER = { name: "weaverstack", packages: ["weaverstack==0.10.0"] };

export const weaverPlanner: Row = async (bench) => {
  const size = bench.size(3000);
  const rows = { ...loadedCatalogue(layeredEstate(size, bench.seed)), statuses: [] };
  let order: string[] = [];
  const samples = Array.from({ length: 21 }, () => {
    // A copy has none of the hashes that the last run left in its strings.
    const fresh = structuredClone(rows);
    const [started, cpuBefore] = [performance.now(), process.cpuUsage()];
    order = planEverything(estateOf(fresh, "weaver")).nodes.map(({ id }) => id);
    const { user, system } = process.cpuUsage(cpuBefore);
    return { milliseconds: performance.now() - started, cpuMilliseconds: (user + system) / 1000 };
  });
  const own = median(samples);

  const cwd = bench.directory("weaver");
  writeFiles(cwd, { "catalogue.json": JSON.stringify(weaverMapping(rows)) });
  const weaver = await orLeftOut(async () => {
    const run = await runPeer(WEAVER, { program: "python", args: [resolve("bench/programs/weaver_plan.py")], cwd });
    const answer: { samples: Timing[]; order: string[] } = JSON.parse(run.stdout);
    checkWork("Weaver", answer.order, order);
    return median(answer.samples);
  });
  const peers = { Weaver: weaver };
  const work = `From catalogue rows to an ordered plan of ${grouped(size)} objects`;
  return [{ work, heddle: own, peers, verdicts: [faster(20, own, peers, "Weaver")] }];
};
