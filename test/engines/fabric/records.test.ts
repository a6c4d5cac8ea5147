// Weaver itself, from PyPI, runs the same scripted loads and judges what Heddle recorded.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, it } from "vitest";
import { NO_CATALOGUE_ROWS } from "../../../server/src/catalogue/weaver/catalogue-rows";
import { BOOKMARK, LOAD_STATISTIC, LOAD_STATUS, LOG } from "../../../server/src/catalogue/weaver/tables";
import { weaverMapping } from "../../plan/oracle/weaver-rows";
import { weaverProject } from "../../support/fabric/weaver-project";
import { describeNeeding } from "../../support/outside";
import { CLEAN_LOAD } from "../../support/tds/warehouses";
import { weaverPython } from "./harness";

const rejects = { succeeded: false, rows_read: 9, rows_rejected: 2, bookmark_datetime: null };

/** One of each way in which a procedure can end. */
const OUTPUTS = {
  "A.Clean": { ...CLEAN_LOAD, rows_read: 9, rows_inserted: 4, rows_updated: 3, rows_deleted: 2 },
  "B.Rejects": { ...CLEAN_LOAD, ...rejects, rows_inserted: 7, error_message: "2 rows were rejected" },
  "C.Static": { ...CLEAN_LOAD, is_static_skip: true, bookmark_datetime: null },
  "D.Refused": { ...CLEAN_LOAD, ...rejects, is_refusal: true, error_message: "the target was not modified" },
  "E.Thrown": { error: 8134, message: "Divide by zero error encountered." },
  "F.Silent": { ...CLEAN_LOAD, succeeded: null },
  "G.After": CLEAN_LOAD,
};

const SKETCH = {
  "Warehouse/Ops/A.Clean": {},
  "Warehouse/Ops/B.Rejects": ["A.Clean"],
  "Warehouse/Ops/C.Static": { static: true, reads: ["B.Rejects"] },
  "Warehouse/Ops/D.Refused": ["C.Static"],
  "Warehouse/Ops/E.Thrown": ["C.Static"],
  "Warehouse/Ops/F.Silent": ["C.Static"],
  "Warehouse/Ops/G.After": ["D.Refused"],
};

const askWeaver = (script: string, question: unknown) =>
  JSON.parse(
    execFileSync(weaverPython, [join(import.meta.dirname, script)], { input: JSON.stringify(question) }).toString(),
  );

/** What two runs cannot share is reduced to whether it is there. Messages are each tool's own words. */
function comparable(rows: Record<string, unknown>[]) {
  const cell = (column: string, value) => {
    if (column === "Details") {
      const { messages, started_at, finished_at, rows: counts, ...rest } = JSON.parse(value);
      const codes = messages.map(({ severity, code, source }) => [severity, code, source]);
      return { ...rest, codes, counts: counts && { ...counts, error_message: Boolean(counts.error_message) } };
    }
    if (/ SK$|^Workflow ID$/.test(column)) return /^[\da-f]{32}$/.test(value);
    return /^(Started|Completed|Duration|Message)/.test(column) ? value !== null : value;
  };
  return rows
    .map((row) => Object.fromEntries(Object.entries(row).map(([column, value]) => [column, cell(column, value)])))
    .sort((left, right) => left["Schema name"].localeCompare(right["Schema name"]));
}

describeNeeding({ weaverstack: weaverPython }, "beside Weaver", () => {
  it.each([[true], [false]])("records the same rows, and the same health (fault tolerant: %s)", async (tolerant) => {
    const { run, rows, catalogue } = await weaverProject(SKETCH, { load: ({ name }) => OUTPUTS[name] });
    await run("load", "--concurrency", "1", ...(tolerant ? ["--fault-tolerant"] : []));

    const question = { catalogue: weaverMapping(rows), outputs: OUTPUTS, fault_tolerant: tolerant };
    const weavers = askWeaver("record_as_weaver.py", question);
    const tables = { log: LOG, statuses: LOAD_STATUS, statistics: LOAD_STATISTIC, bookmarks: BOOKMARK };
    for (const [held, { name, columns }] of Object.entries(tables)) {
      const named = (row) => Object.fromEntries(Object.keys(row).map((field) => [columns[field].name, row[field]]));
      expect(comparable(catalogue[held].map(named)), name).toEqual(comparable(weavers[name]));
    }

    const asOf = "2026-01-01T00:00:00+00:00";
    const [{ health }] = askWeaver("../../plan/oracle/ask_weaver.py", [
      { catalogue: weaverMapping(catalogue), mirrored: weaverMapping(NO_CATALOGUE_ROWS), as_of: asOf, requests: [] },
    ]);
    const { json } = await run("health", "--json", "--as-of", asOf);
    const heddles = json.subjects.map((each) => [
      each.logical_id,
      [each.severity, ...each.findings.map(({ code }) => code)],
    ]);
    expect(Object.fromEntries(heddles)).toEqual(health);
    expect(health["Warehouse/Ops/A.Clean"]).toEqual(["green"]);
  });
});
