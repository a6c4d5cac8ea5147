import { grouped } from "../../server/src/common/wording";
import { checkWork } from "../harness/duckdb";
import { type Run, typical } from "../harness/measure";
import { type Bench, faster, type Row, writeFiles } from "../harness/row";
import { queryOf } from "../layered-estate";
import { HEDDLE } from "../tools/heddle";
import { builtProject, eachPeer, firstBuiltProject, narrowSeeds } from "../tools/projects";
import type { Tool } from "../tools/tool";

/** Each edit changes a query but not its rows, so the project still serves the load row. */
async function timeEdit(bench: Bench, tool: Tool, size: number): Promise<Run> {
  const { cwd, tables } = await builtProject(bench, tool, size);
  const edited = narrowSeeds(tables);
  return typical(() => {
    const table = edited.pop();
    if (!table) throw new Error("The estate is too small to edit.");
    writeFiles(cwd, tool.filesOf({ table, query: (refer) => `${queryOf(table, refer)}\nwhere a.id > 0` }));
    return tool.run(cwd, tool.build);
  });
}

export const build: Row = async (bench) => {
  const size = bench.size(3000);
  const { firstBuild } = await firstBuiltProject(bench, HEDDLE, size);
  const firstOfPeers = await eachPeer(async (tool) => (await firstBuiltProject(bench, tool, size)).firstBuild);
  const edit = await timeEdit(bench, HEDDLE, size);
  checkWork("Heddle", /[\d,]+(?= unchanged)/.exec(edit.stdout), grouped(size - 1));
  const editOfPeers = await eachPeer((tool) => timeEdit(bench, tool, size));
  return [
    {
      work: `First build of ${grouped(size)} tables`,
      heddle: firstBuild,
      peers: firstOfPeers,
      verdicts: [faster(2, firstBuild, firstOfPeers)],
    },
    {
      work: "Build after one file changed",
      heddle: edit,
      peers: editOfPeers,
      verdicts: [faster(2, edit, editOfPeers)],
    },
  ];
};
