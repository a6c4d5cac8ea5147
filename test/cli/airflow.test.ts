import { execFile } from "node:child_process";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, it } from "vitest";
import { document, scratchProject } from "../support/heddle";
import { describeNeeding, findProgram, toolsDirectory } from "../support/outside";

const airflow = findProgram("airflow", join(toolsDirectory, "airflow/bin"));

const RUN_DAG = `
import json, runpy, sys
from airflow.utils.db import initdb
initdb()
dag = runpy.run_path(sys.argv[1])["dag"]
run = dag.test()
print(json.dumps({
    "state": run.state.value,
    "at_once": dag.max_active_tasks,
    "upstream": {task.task_id: sorted(task.upstream_task_ids) for task in dag.tasks},
}))
`;

describeNeeding({ airflow }, "an exported DAG", () => {
  it("runs each node as a task in real Airflow, whatever its name", async () => {
    const odd = `Sum.It's {{ odd }} é`;
    const project = scratchProject({
      "Warehouse/Main/Raw.Order.sql": document("Table ID: Raw.Order", "select 7 as id"),
      "Warehouse/Main/Raw.Seen.sql": document("View ID: Raw.Seen", 'select id from Raw."Order"'),
      [`Warehouse/Main/${odd}.sql`]: document(`Table ID: ${odd}`, "select id + 1 as id from Raw.Seen"),
      "plans.load": "nightly: load --stale\n",
    });
    await project.ok("build");
    project.write({ "airflow/dags/nightly.py": (await project.ok("export", "airflow", "--plan", "nightly")).stdout });

    const env = { ...process.env, AIRFLOW_HOME: join(project.root, "airflow"), AIRFLOW__CORE__LOAD_EXAMPLES: "False" };
    const dag = join(project.root, "airflow/dags/nightly.py");
    const { stdout } = await promisify(execFile)(join(dirname(airflow), "python"), ["-c", RUN_DAG, dag], { env });
    expect(JSON.parse(stdout.split("\n").findLast((line) => line.startsWith('{"state"')))).toEqual({
      state: "success",
      at_once: 1,
      upstream: { "Warehouse.Main.Raw.Order": [], "Warehouse.Main.Sum.It_s_odd_é": ["Warehouse.Main.Raw.Order"] },
    });
    expect(await project.query(`select id from Sum."It's {{ odd }} é"`)).toEqual([{ id: 8 }]);
  }, 300_000);
});
