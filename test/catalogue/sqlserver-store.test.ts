import { describe, expect, it, onTestFinished } from "vitest";
import { LEASE, STEP } from "../../server/src/catalogue/heddle-tables";
import { change, from, read } from "../../server/src/catalogue/store";
import { TdsStore } from "../../server/src/catalogue/stores/sqlserver";
import { BOOKMARK, INSTALLATION, LOG, MIRROR } from "../../server/src/catalogue/weaver/tables";
import { FABRIC_WAREHOUSE, SQL_SERVER } from "../../server/src/network/tds/platform";
import { TdsPool } from "../../server/src/network/tds/pool";
import { describeOnSqlServer, loginTo, runOn, scratchDatabase } from "../support/tds/real-server";
import { serveWarehouses } from "../support/tds/warehouses";
import { TYPES } from "../support/tds/wire";
import { storeSuite } from "./store-suite";

const AT = "2027-01-02 03:04:05.678901";
const object = { itemType: "Warehouse", itemName: "Ops", schemaName: "Raw", objectName: "Airport" };
const logged = (message: string) =>
  change({ action: "insert", table: LOG, rows: [{ logKey: "k", workflowId: "w", taskType: "load", message }] });

function storeAt(login, platform = SQL_SERVER) {
  const store = new TdsStore(new TdsPool(login), platform, "Warehouse/Weaver");
  onTestFinished(() => store.close());
  return store;
}

describe("a catalogue in a Fabric Warehouse", () => {
  async function warehouse(intercept?) {
    const tds = await serveWarehouses({ catalogues: { Weaver: {} }, intercept });
    const credentials = { kind: "entra", token: async () => "token" };
    return {
      ...tds,
      store: storeAt({ server: tds.server, database: "Weaver", credentials, onFabric: true }, FABRIC_WAREHOUSE),
    };
  }

  it("answers many selections in one round trip", async () => {
    const { store, requests } = await warehouse();
    await read(store, { a: from(INSTALLATION), b: from(MIRROR), c: from(BOOKMARK) });
    expect(requests).toHaveLength(1);
  });

  it("writes each row once through conflicts at the commit", async () => {
    let conflicts = 2;
    const { store, catalogues } = await warehouse(({ sql }) =>
      sql.startsWith("commit") && conflicts-- > 0 ? { error: 24556, message: "Update conflict." } : undefined,
    );
    const bookmarks = [{ ...object, bookmark: AT }];
    await store.apply([logged("once"), change({ action: "upsert", table: BOOKMARK, rows: bookmarks })]);
    expect(catalogues.Weaver).toMatchObject({ log: [{ message: "once" }], bookmarks });
  });

  it("cuts a message to the 4,000 bytes of its column, between characters", async () => {
    const { store, catalogues } = await warehouse();
    await store.apply([logged(`a${"🛫".repeat(2000)}`)]);
    expect(catalogues.Weaver.log[0].message).toBe(`a${"🛫".repeat(999)}`);
  });

  it("refuses tables that are not a catalogue's, naming the column", async () => {
    const columns = ["schema", "table", "column"].map((name) => [name, TYPES.text]);
    const { store } = await warehouse(({ sql }) =>
      sql.includes("INFORMATION_SCHEMA")
        ? [{ columns, rows: [["_", "Installation", "Site"]] }]
        : { error: 207, message: "Invalid column name 'Item type'." },
    );
    await expect(read(store, { all: from(INSTALLATION) })).rejects.toThrow(
      'Warehouse/Weaver is not a catalogue that Heddle can read: _.Installation has no column "Item type".',
    );
  });
});

describeOnSqlServer("a catalogue in a real T-SQL server", () => {
  storeSuite(async () => storeAt(loginTo(await scratchDatabase())));

  it("reads an older catalogue's former column names, and its missing columns as null", async () => {
    const database = await scratchDatabase();
    await runOn(
      database,
      "create schema [_]",
      `create table [_].[Installation]
        ([Item type] varchar(128), [Item name] varchar(128), [Target name] varchar(128), [Item ID] varchar(128))`,
      "insert into [_].[Installation] values ('Warehouse', 'Ops', 'Ops_WH', 'an ID')",
    );
    expect(await read(storeAt(loginTo(database)), { all: from(INSTALLATION), mirror: from(MIRROR) })).toMatchObject({
      all: [{ itemName: "Ops", targetItemGuid: "an ID", workspaceGuid: null }],
      mirror: [],
    });
  });

  it("gives each lease and each step to exactly one of several rivals", async () => {
    const database = await scratchDatabase();
    const rivals = [0, 1, 2, 3].map(() => storeAt(loginTo(database)));
    await Promise.all(rivals.map((store) => store.create([LEASE, STEP])));
    const race = async (changeOf) => (await Promise.all(rivals.map((store, n) => store.apply([changeOf(n)])))).sort();
    for (let nodeIndex = 0; nodeIndex < 10; nodeIndex++) {
      const step = { runId: "run", nodeIndex, node: "{}", status: "waiting" };
      await rivals[0].apply([change({ action: "insert", table: STEP, rows: [step] })]);
      const lease = (n) => ({ subject: `s${nodeIndex}`, holder: `h${n}`, since: AT });
      const claims = await race((n) => change({ action: "claim", table: LEASE, rows: [lease(n)] }));
      const where = { nodeIndex, status: "waiting" };
      const updates = await race(() => change({ action: "update", table: STEP, set: { status: "running" }, where }));
      expect([claims.join(), updates.join()]).toEqual(["0,0,0,1", "0,0,0,1"]);
    }
  });

  it("refuses a name that is too long, rather than cut it", async () => {
    const store = storeAt(loginTo(await scratchDatabase()));
    await store.create([BOOKMARK]);
    const rows = [{ ...object, objectName: "x".repeat(129), bookmark: AT }];
    await expect(store.apply([change({ action: "upsert", table: BOOKMARK, rows })])).rejects.toThrow("be written");
  });
});
