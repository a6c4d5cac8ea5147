import { utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { change } from "../../../server/src/catalogue/store";
import { LOAD_STATISTIC } from "../../../server/src/catalogue/weaver-tables";
import { NO_ROWS } from "../../../server/src/run/executor";
import { writeFiles } from "../../support/files";
import { installed } from "./harness";

describe("a SQL endpoint refresh", () => {
  const REFRESH = "refresh:Lakehouse/Landing";
  const estate = (shortcut = "Lakehouse/Landing/Tables/Raw.Flight") =>
    installed({
      "Lakehouse/Landing/Tables/Raw.Flight": [],
      "Lakehouse/Landing/Tables/Raw.Recent": { view: true, reads: ["Raw.Flight"] },
      "Warehouse/Ops/Feed.Flight": { shortcut },
      "Warehouse/Ops/Ops.Delay": ["Feed.Flight"],
    });
  const failed = (tableName) => ({ tableName, status: "Failure", error: { errorCode: "Locked", message: "In use." } });

  it("waits for the operation, and only notes a failed table that nothing reads", async () => {
    const { run, script, events } = await estate();
    script.sync = () => [{ tableName: "Raw.Flight", status: "NotRun" }, failed("Raw.Other")];
    const note = { message: expect.stringContaining("Raw.Other (Locked: In use.), which this run does not read") };
    expect(await run(REFRESH)).toMatchObject({ outcome: "succeeded", notes: [note] });
    expect(events).toEqual(["endpoint refreshed"]);
  });

  it.each(["Raw.Flight", "raw.flight", "Flight"])("fails when %s fails inside a 200 reply", async (name) => {
    const { run, script } = await estate();
    script.intercept = ({ method }) => (method === "POST" ? { body: { value: [failed(name)] } } : undefined);
    await expect(run(REFRESH)).rejects.toThrow(`could not sync ${name} (Locked: In use.)`);
  });

  it("needs every table when a view is read", async () => {
    const { run, script } = await estate("Lakehouse/Landing/Tables/Raw.Recent");
    script.sync = () => [failed("Raw.Other")];
    await expect(run(REFRESH)).rejects.toThrow("could not sync Raw.Other");
  });

  it("tries again when a table was locked", async () => {
    const { run, script, events } = await estate();
    script.sync = () => (events.length < 2 ? [failed("Raw.Flight")] : []);
    expect(await run(REFRESH)).toMatchObject({ outcome: "succeeded", notes: [] });
  });

  it("fails with the operation's own error", async () => {
    const { run, script } = await estate();
    const body = { status: "Failed", error: { errorCode: "CapacityPaused", message: "Resume it." } };
    script.intercept = ({ url }) => (url.pathname.includes("operations") ? { body } : undefined);
    await expect(run(REFRESH)).rejects.toThrow("ended as Failed: CapacityPaused: Resume it.");
  });
});

describe("a wait for OneLake publication", () => {
  const [LOAD, PUBLISH] = ["load:Warehouse/Ops/Ops.Delay", "publish:Warehouse/Ops/Ops.Delay"];
  const commitFile = (version) => `Tables/Ops/Delay/_delta_log/${String(version).padStart(20, "0")}.json`;

  async function estate(services = {}) {
    const fabric = await installed(
      {
        "Warehouse/Ops/Ops.Delay": [],
        "Lakehouse/Science/Tables/Feed.Delay": { shortcut: "Warehouse/Ops/Ops.Delay" },
        "Lakehouse/Science/Tables/Model.Feature": ["Feed.Delay"],
      },
      { services },
    );
    const commit = (version, ...actions) =>
      writeFiles(fabric.directoryOf("Warehouse/Ops"), {
        [commitFile(version)]: actions.map((action) => `${JSON.stringify(action)}\n`).join(""),
      });
    const arrive = (file) =>
      writeFiles(fabric.directoryOf("Lakehouse/Science"), { [`Tables/Feed/Delay/${file}`]: "PAR1" });
    commit(0, { metaData: {} }, { add: { path: "old.parquet" } });
    return { ...fabric, commit, arrive };
  }

  it("lasts until there is a new commit and its live files can be read through the shortcut", async () => {
    const { run, commit, arrive, received, livy } = await estate();
    const listings = () => received.filter(({ url }) => url.searchParams.has("directory")).length;
    await run(LOAD);
    let passed = false;
    const waiting = run(PUBLISH).finally(() => (passed = true));
    await expect.poll(listings, { timeout: 60_000 }).toBeGreaterThan(3);
    expect(livy.sessions).toEqual([]);

    commit(1, { add: { path: "gone.parquet" } });
    commit(2, { remove: { path: "gone.parquet" } }, { add: { path: "new%20rows.parquet" } });
    await expect.poll(() => livy.sessions[0]?.statements.length, { timeout: 60_000 }).toBeGreaterThan(3);
    expect(passed).toBe(false);
    arrive("new rows.parquet");
    expect(await waiting).toMatchObject({ outcome: "succeeded" });
  });

  it("passes at once when the load changed nothing", async () => {
    const { run, warehouses, received } = await estate();
    warehouses.execute = async () => ({ outcome: "succeeded", counts: { ...NO_ROWS, read: 9 } });
    await run(LOAD);
    const before = received.length;
    expect(await run(PUBLISH)).toMatchObject({ outcome: "succeeded" });
    expect(received).toHaveLength(before);
  });

  it("says which of the two did not happen in time", async () => {
    const { run, commit } = await estate({ publicationTimeoutMs: 1 });
    await run(LOAD);
    await expect(run(PUBLISH)).rejects.toMatchObject({
      message: expect.stringContaining("no new commit"),
      retryable: true,
    });
    commit(1, { add: { path: "new.parquet" } });
    await expect(run(PUBLISH)).rejects.toThrow(/its new files cannot be read .*new\.parquet/);
  });

  it("waits for a load that another process ran, from that load's recorded start", async () => {
    const { run, catalogue, commit, arrive, directoryOf } = await estate({ publicationTimeoutMs: 1 });
    const row = { itemType: "Warehouse", itemName: "Ops", schemaName: "Ops", objectName: "Delay", rowsUpdated: 1 };
    const nulls = Object.fromEntries(Object.keys(LOAD_STATISTIC.columns).map((field) => [field, null]));
    const rows = [{ ...nulls, ...row, statisticKey: "1", workflowId: "1", startedAt: "2020-01-01 00:00:00.500000" }];
    await catalogue.create([LOAD_STATISTIC]);
    await catalogue.apply([change({ action: "insert", table: LOAD_STATISTIC, rows })]);
    utimesSync(join(directoryOf("Warehouse/Ops"), commitFile(0)), 0, 0);
    await expect(run(PUBLISH)).rejects.toThrow("no new commit");
    commit(1, { add: { path: "new.parquet" } });
    arrive("new.parquet");
    expect(await run(PUBLISH)).toMatchObject({ outcome: "succeeded" });
  });
});
