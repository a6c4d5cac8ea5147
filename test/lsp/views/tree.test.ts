import { expect, it } from "vitest";
import { treePage } from "../../../server/src/lsp/views/tree";
import { chain, hoursAgo, NOW, sketchedEstate } from "../../support/catalogue";

const estate = sketchedEstate({
  "Lakehouse/Landing/Files/Inbox.Flight": { loaded: 3 },
  "Lakehouse/Landing/Tables/Raw.Flight": { loaded: 1 },
  "Warehouse/Ops/Landed.Flight": { shortcut: "Lakehouse/Landing/Tables/Raw.Flight" },
  "Warehouse/Ops/Flight.Leg": { view: true, reads: ["Landed.Flight"], loaded: 9 },
  "Warehouse/Ops/Flight.Delay": { reads: ["Flight.Leg"], loaded: 2 },
  "Warehouse/Ops/Flight.Route": { result: "Failed", loaded: 1 },
  "Warehouse/Ops/Ref.Airport": {},
});

const rows = (parent, filter = {}, now = NOW) => treePage(estate, { parent, filter, limit: 100 }, now).entries;
const labels = (parent, filter = {}) => rows(parent, filter).map(({ label }) => label);
const FLIGHT = { kind: "schema", item: "Warehouse/Ops", schema: "Flight" };

it("lists items, schemas and loadables, with the health in each group", () => {
  expect(rows({ kind: "estate" })).toMatchObject([
    { label: "Lakehouse/Landing", counts: { green: 2, amber: 0, red: 0 } },
    { label: "Warehouse/Ops", counts: { green: 0, amber: 2, red: 1 } },
  ]);
  expect(labels({ kind: "item", item: "Lakehouse/Landing" })).toEqual(["Files/Inbox", "Tables/Raw"]);
  expect(labels(FLIGHT)).toEqual(["Delay", "Route"]);
});

it("says why a table is stale", () => {
  expect(rows(FLIGHT)[0].load).toMatchObject({
    health: "amber",
    brief: "behind Raw.Flight",
    reasons: [expect.stringContaining("Lakehouse/Landing/Tables/Raw.Flight, which loaded later")],
  });
});

it("lets health decay as time passes", () => {
  expect(rows({ kind: "estate" }, {}, hoursAgo(-22))[0].counts).toEqual({ green: 1, amber: 1, red: 0 });
});

it("filters by health and by any part of a name, and drops groups left empty", () => {
  expect(labels({ kind: "estate" }, { health: ["red"] })).toEqual(["Warehouse/Ops"]);
  expect(labels(FLIGHT, { health: ["red"] })).toEqual(["Route"]);
  expect(labels({ kind: "item", item: "Warehouse/Ops" }, { text: "REF.air" })).toEqual(["Ref"]);
  expect(labels({ kind: "estate" }, { health: ["green"], text: "route" })).toEqual([]);
});

it("walks through views and across items, whatever the filter", () => {
  const filter = { health: ["red"] };
  expect(labels({ kind: "object", id: "Warehouse/Ops/Flight.Leg" }, filter)).toEqual(["Upstream", "Downstream"]);
  expect(labels({ kind: "upstream", id: "Warehouse/Ops/Flight.Delay" }, filter)).toEqual(["Flight.Leg"]);
  expect(labels({ kind: "downstream", id: "Lakehouse/Landing/Tables/Raw.Flight" })).toEqual([
    "Warehouse/Ops/Flight.Leg",
  ]);
});

it("goes on with a walk the way that it began, and ends where that does", () => {
  const id = "Warehouse/Ops/Flight.Leg";
  expect(rows({ kind: "upstream", id: "Warehouse/Ops/Flight.Delay" })[0].opensTo).toEqual({ kind: "upstream", id });
  expect(rows({ kind: "downstream", id })[0].opensTo).toBeNull();
});

it("gives a long list a page at a time", () => {
  const parent = { kind: "schema", item: "Warehouse/Ops", schema: "Chain" } as const;
  const { entries, more } = treePage(sketchedEstate(chain(10_000)), { parent, filter: {}, limit: 200 }, NOW);
  expect([entries.length, more]).toEqual([200, 9_800]);
});
