import { grouped } from "../../server/src/common/wording";
import { checkWork } from "../harness/duckdb";
import { typical } from "../harness/measure";
import { faster, type Row } from "../harness/row";
import { HEDDLE } from "../tools/heddle";
import { builtProject, eachPeer, timeSelection } from "../tools/projects";

export const dryRun: Row = async (bench) => {
  const size = bench.size(3000);
  const narrow = await timeSelection(bench, HEDDLE, size);
  const peers = await eachPeer((tool) => timeSelection(bench, tool, size));
  const { cwd } = await builtProject(bench, HEDDLE, size);
  const whole = await typical(() => HEDDLE.run(cwd, ["load", "--dry-run"]));
  checkWork("Heddle", new Set(whole.stdout.match(/\.T\d+/g)).size, size);
  return [
    {
      work: `Cold dry run of one table and its descendants, among ${grouped(size)}`,
      heddle: narrow,
      peers,
      verdicts: [faster(25, narrow, peers, "dbt-core"), faster(2, narrow, peers)],
    },
    { work: `Cold dry run of all ${grouped(size)}`, heddle: whole },
  ];
};
