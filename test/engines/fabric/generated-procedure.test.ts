// A procedure that Weaver generated, and a catalogue of Weaver's own shape, on a real T-SQL server.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { change } from "../../../server/src/catalogue/store";
import { TdsStore } from "../../../server/src/catalogue/stores/sqlserver";
import { estateOf, readCatalogueRows } from "../../../server/src/catalogue/weaver/read-estate";
import { AUDIT_COLUMNS, INSTALLATION, REGISTRY } from "../../../server/src/catalogue/weaver/tables";
import { workspaceEstate } from "../../../server/src/configuration/workspace-config";
import { callLoadProcedure } from "../../../server/src/engines/fabric/load-procedure";
import { localStore } from "../../../server/src/engines/local-directory";
import { SQL_SERVER } from "../../../server/src/network/tds/platform";
import { TdsPool } from "../../../server/src/network/tds/pool";
import { load } from "../../../server/src/operations/load";
import { EVERYTHING } from "../../../server/src/plan/request";
import { weaverMapping } from "../../plan/oracle/weaver-rows";
import { catalogueOf } from "../../support/catalogue";
import { scratchDirectory } from "../../support/files";
import { document } from "../../support/heddle";
import { describeOnSqlServer, loginTo, scratchDatabase } from "../../support/tds/real-server";
import { weaverPython } from "./harness";

const HEADER = `Table ID: Raw.Flight
Description: Flights.
Lineage: The airline.
Primary key: flight
Dependencies: []
Schema: { flight: varchar(10), gate: int }`;

const AUDIT = Object.values(AUDIT_COLUMNS).map((name) => `[${name}] datetime2(6) not null`);

/** Only Fabric has CREATE TABLE AS. Babelfish also lacks CREATE OR ALTER, and a DELETE through a common table. */
const outsideFabric = (installer: string) =>
  installer
    .replace("create or alter procedure", "create procedure")
    .replace(/create table (\S+) as\s+(select[\s\S]*?)\bfrom /g, "$2 into $1 from ")
    .replace(/;with weaver_ranked as[\s\S]*?delete from weaver_ranked.*/, "throw 50000, ''Not on this server.'', 1;");

const python = (script: string, args: string[], input = "") =>
  JSON.parse(execFileSync(weaverPython, [join(import.meta.dirname, script), ...args], { input }).toString());

describeOnSqlServer("a procedure that Weaver generated", () => {
  it("loads, refuses, tolerates and reloads, and Weaver's health reads what Heddle recorded", async () => {
    const root = scratchDirectory({ "Warehouse/Ops/Raw.Flight.sql": document(HEADER, "select * from dbo.Feed;") });
    const { tables, installers } = python("install_as_weaver.py", [root]);
    const pool = new TdsPool({ ...loginTo(await scratchDatabase()), onFabric: true });
    const deployment = { root, settings: workspaceEstate("Airline") };
    const [catalogue, records] = [new TdsStore(pool, SQL_SERVER, "the test's database"), localStore(deployment)];
    onTestFinished(() => Promise.all([catalogue.close(), records.close()]).then(() => {}));
    const run = async (sql: string) => (await pool.use((connection) => connection.last(sql))).rows;

    for (const schema of ["_", "Raw"]) await run(`create schema [${schema}]`);
    for (const [name, columns] of Object.entries(tables)) {
      const parts = columns.map(([column, type, required]) => `[${column}] ${type} ${required ? "not null" : "null"}`);
      await run(`create table [_].[${name}] (${[...parts, ...AUDIT]})`);
    }
    await run(`create table dbo.Feed (flight varchar(10), gate int);
      create table Raw.Flight (flight varchar(10), gate int, ${AUDIT}, [Row signature] varbinary(32))`);
    await run(outsideFabric(installers[0]));
    const built = catalogueOf({ "Warehouse/Ops/Raw.Flight": {} });
    await catalogue.apply([
      change({
        action: "insert",
        table: INSTALLATION,
        rows: built.installations.map((row) => ({ ...row, workspaceName: "Airline" })),
      }),
      change({ action: "insert", table: REGISTRY, rows: built.registry }),
    ]);

    const engine = {
      installedBy: "weaver",
      catalogue,
      records,
      readEstate: async () => estateOf(await readCatalogueRows(catalogue), "weaver"),
      executor: async () => ({
        execute: (node, { plan, signal }) => callLoadProcedure(pool, node, plan.request, signal),
      }),
    };
    /** The node's status, its counts, and what Weaver's health then says. */
    async function loadFrom(feed: string, request = {}) {
      await run(`delete from dbo.Feed; insert into dbo.Feed values ${feed}`);
      const operation = { deployment, engine, signal: new AbortController().signal, confirm: async () => {} };
      const order = { request: { ...EVERYTHING, ...request }, dryRun: false };
      const [{ status, result, problem }] = (await load(operation, order, { began() {}, ended() {}, event() {} }))
        .outcomes;
      const recorded = weaverMapping(await readCatalogueRows(catalogue));
      const question = { catalogue: recorded, mirrored: recorded, as_of: "2026-01-01T00:00:00+00:00", requests: [] };
      const [{ health }] = python("../../plan/oracle/ask_weaver.py", [], JSON.stringify([question]));
      return `${status} ${result ? Object.values(result.counts) : problem.message} ${health["Warehouse/Ops/Raw.Flight"]}`;
    }

    expect(await loadFrom("('A1', 1), ('B2', 2)")).toBe("succeeded 2,2,0,0,0 green");
    expect(await loadFrom("('A1', 7), ('C3', 3)")).toBe("succeeded 2,1,1,1,0 green");
    expect(await loadFrom("('A1', 8), (' ', 3)")).toBe("failed 2,0,0,0,1 red,load_failed");
    expect(await run("select _reject_reason from Raw.Flight_Reject")).toEqual([["blank_primary_key"]]);
    expect(await loadFrom("('A1', 8), (' ', 3)", { policy: "fault_tolerant" })).toBe(
      "succeeded_with_rejects 2,0,1,1,1 amber,load_rejected",
    );
    // The procedure has emptied the table by the time that it throws, and the transaction brings the rows back.
    expect(await loadFrom("('A1', 1), ('A1', 2)", { policy: "fault_tolerant", reload: true })).toBe(
      "failed Not on this server. red,load_failed",
    );
    expect(await run("select flight, gate from Raw.Flight")).toEqual([["A1", 8]]);
    expect(await loadFrom("('D4', 4)", { reload: true })).toBe("succeeded 1,1,0,0,0 green");
  });
});
