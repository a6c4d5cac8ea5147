import { execFile } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll } from "vitest";
import { writeFiles } from "../support/files";
import { document, HEDDLE } from "../support/heddle";
import { languageServer } from "../support/lsp";

export const table = (id: string, query = "select 1 as id") => document(`Table ID: ${id}`, `${query};`);

/** Raw.Flight -> Flight.Leg -> Flight.Delay, and a Table and a Folder that share the name Raw.Gate. */
export const AIRLINE = {
  "heddle.yml": "estates:\n  local:\n    engine: duckdb\n  spare:\n    engine: duckdb\n",
  "Warehouse/Ops/Raw.Flight.sql": table("Raw.Flight"),
  "Warehouse/Ops/Flight.Leg.sql": table("Flight.Leg", "select id from Raw.Flight"),
  "Warehouse/Ops/Flight.Delay.sql": table("Flight.Delay", "select id from Flight.Leg"),
  "Lakehouse/Landing/Tables/Raw.Gate.sql": table("Raw.Gate"),
  "Lakehouse/Landing/Files/Raw.Gate.yml": "Folder ID: Raw.Gate\nFile key: '*.csv'\nSource:\n  files: data/*.csv\n",
  "data/gates.csv": "id\n1\n",
  "saved.load": "legs: load --name 'Flight[.]Leg'\n",
};

/** Runs a command as a terminal would, with the editor none the wiser. */
export function inTerminal(root: string, ...words: string[]) {
  return promisify(execFile)(process.execPath, [HEDDLE, ...words], { cwd: root });
}

/** One server for a whole file of tests, on the project after the given commands. */
export function airlineAfter(...commands: string[][]) {
  const shared = { root: "", server: undefined as Awaited<ReturnType<typeof languageServer>> };
  beforeAll(async () => {
    shared.root = realpathSync(mkdtempSync(join(tmpdir(), "heddle-")));
    writeFiles(shared.root, AIRLINE);
    for (const words of commands) await inTerminal(shared.root, ...words);
    shared.server = await languageServer(shared.root, { shared: true });
  });
  afterAll(async () => {
    await shared.server?.stop();
    rmSync(shared.root, { recursive: true, force: true });
  });
  return shared;
}
