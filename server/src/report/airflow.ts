import { nameOfNode, type Plan } from "../plan/plan";

export interface AirflowDag {
  readonly label: string;
  readonly plan: Plan;
  readonly root: string;
  /** The command-line arguments that choose the estate. */
  readonly choice: readonly string[];
  /** The program and arguments that start Heddle. */
  readonly launcher: readonly string[];
  /** Whether tasks must run one at a time, because only one process can open the estate's data. */
  readonly oneAtATime: boolean;
}

/** A Python literal. JSON strings are valid Python, so a name cannot inject code. */
const literal = (value: string | readonly string[]): string =>
  typeof value === "string" ? JSON.stringify(value) : `[${value.map(literal).join(", ")}]`;

/** Airflow allows letters, digits, dots, dashes and underscores, up to 250 of them. */
const airflowId = (name: string): string =>
  name
    .replaceAll("/", ".")
    .replace(/[^\p{L}\p{N}_.-]+/gu, "_")
    .slice(0, 240);

export function airflowText({ label, plan, root, choice, launcher, oneAtATime }: AirflowDag): string {
  const taken = new Set<string>();
  const ids = plan.nodes.map((node, nodeIndex) => {
    const wanted = airflowId(nameOfNode(node));
    const id = taken.has(wanted) ? `${wanted}-${nodeIndex}` : wanted;
    taken.add(id);
    return id;
  });
  const steps = plan.nodes.map(({ id, upstream }, nodeIndex) => {
    const after = literal(upstream.map((each) => ids[each] ?? ""));
    return `    (${literal(ids[nodeIndex] ?? "")}, ${literal(id)}, ${after}),\n`;
  });
  const asks = plan.request.reload || plan.request.resnapshot;
  const options = [...choice, `--plan=${label}`, "--non-interactive", ...(asks ? ["--yes"] : [])];
  return `"""Written by \`heddle export airflow\`. Export it again when a build changes the plan."""

import os
import subprocess
from datetime import datetime, timedelta

from airflow.sdk import DAG, task
from airflow.sdk.exceptions import AirflowFailException

HEDDLE = [os.environ["HEDDLE_BIN"]] if "HEDDLE_BIN" in os.environ else ${literal(launcher)}
PROJECT = os.environ.get("HEDDLE_PROJECT", ${literal(root)})
OPTIONS = ${literal(options)}
MAY_PASS_ON_A_RERUN = 75

# Each is a task, its node, and the tasks that it waits for.
STEPS = [
${steps.join("")}]


def step(task_id, node):
    # The node is not an argument of the task, as Airflow would read it as a template.
    @task(task_id=task_id, retries=2, retry_delay=timedelta(minutes=1))
    def load():
        code = subprocess.run([*HEDDLE, "load", "--project", PROJECT, *OPTIONS, "--step", node]).returncode
        if code == MAY_PASS_ON_A_RERUN:
            raise RuntimeError(f"{node} failed for a reason that may pass")
        if code != 0:
            raise AirflowFailException(f"{node} failed with exit code {code}")

    return load()


with DAG(
    dag_id=${literal(airflowId(`heddle_${label}`))},
    schedule=None,
    start_date=datetime(2020, 1, 1),
    catchup=False,
    max_active_runs=1,
    max_active_tasks=${oneAtATime ? 1 : (plan.request.concurrency ?? 16)},
) as dag:
    tasks = {task_id: step(task_id, node) for task_id, node, _ in STEPS}
    for task_id, _, upstream in STEPS:
        for before in upstream:
            tasks[before] >> tasks[task_id]
`;
}
