import { expect, it } from "vitest";
import { LEASE, STEP } from "../../server/src/catalogue/heddle-tables";
import { change, from, read, type Store } from "../../server/src/catalogue/store";
import { BOOKMARK, MIRROR, TABLE_DICTIONARY } from "../../server/src/catalogue/weaver/tables";

const AT = "2027-01-02 03:04:05.678901";
const object = (objectName) => ({ itemType: "Warehouse", itemName: "Ops", schemaName: "Raw", objectName });
const step = (nodeIndex) => ({
  runId: "run",
  nodeIndex,
  node: "{}",
  status: "waiting",
  workerId: null,
  startedAt: null,
  outcome: null,
});

/** What every `Store` must do. `open` gives a new, empty one. */
export function storeSuite(open: () => Promise<Store>) {
  async function created() {
    const store = await open();
    await store.create([BOOKMARK, TABLE_DICTIONARY, LEASE, STEP]);
    return store;
  }

  it("reads a missing table as empty", async () => {
    expect(await read(await open(), { mirror: from(MIRROR) })).toEqual({ mirror: [] });
    expect(await read(await created(), { mirror: from(MIRROR) })).toEqual({ mirror: [] });
  });

  it("gives back awkward names, flags, nulls and microseconds as they went in", async () => {
    const store = await created();
    const rows = [
      { ...object(`it's "名前"]`), isStatic: true },
      { ...object("abc"), isStatic: false },
      { ...object("ABC"), isStatic: null },
    ];
    await store.apply([
      change({ action: "upsert", table: TABLE_DICTIONARY, rows }),
      change({ action: "upsert", table: BOOKMARK, rows: [{ ...object("abc"), bookmark: AT }] }),
    ]);
    const found = await read(store, {
      tables: from(TABLE_DICTIONARY),
      marks: from(BOOKMARK, { fields: ["bookmark"] }),
    });
    expect(new Set(found.tables)).toEqual(new Set(rows));
    expect(found.marks).toEqual([{ bookmark: AT }]);
  });

  it("overwrites on an upsert, but not on a claim", async () => {
    const store = await created();
    const lease = (action, holder) => change({ action, table: LEASE, rows: [{ subject: "x", holder, since: AT }] });
    expect(await store.apply([lease("claim", "first"), lease("claim", "second")])).toEqual([1, 0]);
    expect((await read(store, { all: from(LEASE) })).all).toMatchObject([{ holder: "first" }]);
    await store.apply([lease("upsert", "third")]);
    expect((await read(store, { all: from(LEASE) })).all).toMatchObject([{ holder: "third" }]);
  });

  it("updates, deletes and selects only what matches", async () => {
    const store = await created();
    const take = change({
      action: "update",
      table: STEP,
      set: { status: "running" },
      where: { nodeIndex: [1, 2], status: "waiting" },
    });
    const counts = await store.apply([
      change({ action: "insert", table: STEP, rows: [0, 1, 2, 3].map(step) }),
      take,
      take,
      change({ action: "delete", table: STEP, matches: [{ nodeIndex: 2 }, { nodeIndex: 9 }] }),
    ]);
    expect(counts).toEqual([4, 2, 0, 1]);
    const found = await read(store, {
      running: from(STEP, { fields: ["nodeIndex"], where: { status: "running", workerId: null } }),
      latest: from(STEP, { fields: ["nodeIndex"], latest: { by: "nodeIndex", count: 2 } }),
    });
    expect(found).toEqual({ running: [{ nodeIndex: 1 }], latest: [{ nodeIndex: 3 }, { nodeIndex: 1 }] });
  });

  it("makes every change or none", async () => {
    const store = await created();
    const insert = (row) => change({ action: "insert", table: STEP, rows: [row] });
    await expect(store.apply([insert(step(0)), insert({ ...step(1), status: null })])).rejects.toThrow();
    expect(await read(store, { steps: from(STEP) })).toEqual({ steps: [] });
  });
}
