import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { buildSync } from "esbuild";
import { beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { document, scratchProject } from "../support/heddle";

const TABLES = 30;
// Inside the project, so that it finds the native addons.
const WORKER = resolve("node_modules/.cache/heddle/worker-process.cjs");

beforeAll(() => {
  mkdirSync(resolve(WORKER, ".."), { recursive: true });
  const external = ["@duckdb/node-api", "@photostructure/sqlite", "pg-native"];
  buildSync({
    entryPoints: ["test/operations/worker-process.ts"],
    outfile: WORKER,
    bundle: true,
    platform: "node",
    target: "node20",
    external,
    loader: { ".py": "text" },
    logLevel: "error",
  });
});

async function estate() {
  const files = Array.from({ length: TABLES }, (_, at) => [
    `Warehouse/Main/S.T${at}.sql`,
    document(`Table ID: S.T${at}`, at < 10 ? "select 1 as id" : `select id from S.T${at - 10}`),
  ]);
  const project = scratchProject(Object.fromEntries(files));
  await project.ok("build");

  async function worker(args, untilWord, env = {}) {
    const child = spawn(process.execPath, [WORKER, ...args], {
      cwd: project.root,
      env: { ...process.env, ...env },
      stdio: ["ignore", "pipe", "inherit"],
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    const said = [];
    createInterface({ input: child.stdout }).on("line", (line) => said.push(JSON.parse(line)));
    const ended = once(child, "close");
    await vi.waitUntil(() => said.some(({ word }) => word === untilWord), { timeout: 60_000 });
    return { child, said, ended };
  }
  return { ...project, worker };
}

const inOrder = (workers) => workers.flatMap(({ said }) => said).sort((left, right) => (left.at < right.at ? -1 : 1));

it("finishes one execution with three workers, one of them killed, and each step succeeds once", async () => {
  const project = await estate();
  const args = ["--concurrency", "2"];
  const doomed = await project.worker(args, "start", { NEVER_ENDS: "1" });
  const others = [await project.worker(args, "start"), await project.worker(args, "start")];
  const [runId, ...otherRuns] = new Set(
    inOrder([doomed, ...others])
      .filter(({ word }) => word === "began")
      .map(({ id }) => id),
  );
  expect(otherRuns).toEqual([]);
  expect((await project.ok("history", runId, "--json")).json).toMatchObject({
    status: "running",
    totals: { running: 6 },
  });

  project.write({ go: "" });
  await vi.waitUntil(() => inOrder(others).some(({ word }) => word === "end"), { timeout: 60_000 });
  doomed.child.kill("SIGKILL");
  expect(await Promise.all(others.map(({ ended }) => ended))).toEqual([
    [0, null],
    [0, null],
  ]);

  const said = inOrder(others);
  const place = (word, at) => said.findIndex((each) => each.word === word && each.id.endsWith(`.T${at}`));
  const ends = said.filter(({ word }) => word === "end").map(({ id }) => id);
  expect([ends.length, new Set(ends).size]).toEqual([TABLES, TABLES]);
  for (let at = 10; at < TABLES; at++) expect(place("start", at)).toBeGreaterThan(place("end", at - 10));
  expect((await project.ok("history", "--json")).json.runs).toMatchObject([
    { status: "succeeded", totals: { succeeded: TABLES } },
  ]);
  expect(await project.query(`select "Result", count(*) as steps from _.Log group by 1`)).toEqual([
    { Result: "Succeeded", steps: TABLES },
  ]);
});

it("never lets two runs load one table at once", async () => {
  const project = await estate();
  const first = await project.worker(["--name", "S.T0"], "start");
  const second = await project.worker(["--name", "S.T[01]"], "start");
  project.write({ go: "" });
  await Promise.all([first.ended, second.ended]);
  const words = inOrder([first, second])
    .filter(({ id }) => id.endsWith(".T0"))
    .map(({ word }) => word);
  expect(words).toEqual(["start", "end", "start", "end"]);
});
