// A worker over a project's SQLite catalogue, whose loads only say when they start and end.
// It stands in for an engine that several processes can use at once.
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { wordsOfArguments } from "../../server/src/command/command";
import { parseCommand } from "../../server/src/command/parse";
import { locate } from "../../server/src/configuration/configuration";
import { openDuckDb } from "../../server/src/engines/duckdb/engine";
import { load } from "../../server/src/operations/load";
import { NO_ROWS } from "../../server/src/run/executor";
import { exitCodeOf } from "../../server/src/run/outcome";

const say = (word, id) =>
  console.log(JSON.stringify({ word, id, at: String(process.hrtime.bigint()).padStart(24, "0") }));

const executor = {
  async execute({ id }) {
    say("start", id);
    do await sleep(15);
    while (!existsSync("go") || process.env.NEVER_ENDS);
    say("end", id);
    return { outcome: "succeeded", counts: NO_ROWS };
  },
};

const { root, settings } = locate(process.cwd(), {});
const deployment = { root, settings: { ...settings, engine: { ...settings.engine, sharesWork: true } } };
const engine = { ...openDuckDb(deployment), installedBy: "weaver", executor: async () => executor };
const { command } = parseCommand(wordsOfArguments(["load", ...process.argv.slice(2)]), deployment.root);
const listener = { began: (_, runId) => say("began", runId), ended() {}, event() {} };
load({ deployment, engine, signal: new AbortController().signal }, command, listener).then((report) => {
  process.exitCode = exitCodeOf(report);
});
