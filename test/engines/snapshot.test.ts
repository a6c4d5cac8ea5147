import { expect, it, onTestFinished } from "vitest";
import { readCatalogueRows } from "../../server/src/catalogue/weaver/read-estate";
import { locate, readConfiguration } from "../../server/src/configuration/configuration";
import { FabricEngine } from "../../server/src/engines/fabric/engine";
import { FabricServices, serviceSettings } from "../../server/src/engines/fabric/services";
import { snapshotFacts, snapshotStore, takeSnapshot } from "../../server/src/engines/snapshot";
import { weaverProject } from "../support/fabric/weaver-project";

const SKETCH = { "Warehouse/Ops/Raw.Flight": { mirrored: true, loaded: 1 }, "Warehouse/Ops/Mart.Delay": { loaded: 2 } };

async function remoteEstate(options = {}) {
  const project = await weaverProject(SKETCH, { configuration: "mirror: Warehouse/Production", ...options });
  const deployment = locate(project.root, {});
  const token = async () => "token";
  const services = new FabricServices(token, serviceSettings(project.fabric.env));
  const engine = new FabricEngine(deployment, { interactive: false, variable: async () => undefined, token }, services);
  const snapshot = snapshotStore(deployment);
  onTestFinished(() => Promise.all([engine.close(), snapshot.close()]).then(() => {}));
  return { ...project, deployment, engine, snapshot, take: () => takeSnapshot(deployment, engine) };
}

it("reads as the catalogue did, without the network, and knows its age", async () => {
  const { engine, snapshot, take, tds, rows } = await remoteEstate();
  expect(await snapshotFacts(snapshot)).toBeUndefined();
  const remote = await readCatalogueRows(engine.catalogue);
  await take();
  const requests = tds.requests.length;
  expect(await readCatalogueRows(snapshot)).toEqual(remote);
  expect(await snapshotFacts(snapshot)).toEqual({ takenAt: expect.any(String), mirrorStatuses: rows.mirrorStatuses });
  expect(tds.requests).toHaveLength(requests);
});

it("does not bring back a mirror that has become local", async () => {
  const { snapshot, take, catalogue } = await remoteEstate();
  catalogue.mirrors[0].deletedAt = "2026-01-01 00:00:00.000000";
  await take();
  expect((await readCatalogueRows(snapshot)).mirrors).toEqual([]);
});

it("is replaced whole, or stays as it was", async () => {
  let failing = false;
  const { snapshot, take, catalogue } = await remoteEstate({
    intercept: () => (failing ? { error: 229, message: "Permission denied." } : undefined),
  });
  await take();
  catalogue.statuses = [];
  failing = true;
  await expect(take()).rejects.toThrow("Permission denied.");
  expect((await readCatalogueRows(snapshot)).statuses).toHaveLength(1);
  failing = false;
  await take();
  expect((await readCatalogueRows(snapshot)).statuses).toEqual([]);
});

it("is not shown for an estate that now names another catalogue", async () => {
  const { deployment, take } = await remoteEstate();
  await take();
  const moved = { ...deployment, settings: { ...deployment.settings, catalogue: "Warehouse/Other" } };
  expect(await snapshotFacts(snapshotStore(moved))).toBeUndefined();
});

it("gives each estate a file of its own, and keeps it through other changes", () => {
  const fileOf = (keys) => {
    const { defaultEstate, problems } = readConfiguration("/shop", `estates: { prod: { ${keys} } }`);
    expect(problems).toEqual([]);
    return snapshotStore({ root: "/shop", settings: defaultEstate }).file;
  };
  const estates = [
    "engine: spark, livy: l",
    "engine: spark, livy: l, server: one, catalogue: A",
    "engine: spark, livy: l, server: two, catalogue: A",
    "engine: spark, livy: l, server: one, catalogue: B",
    "engine: sqlserver, server: one, catalogue: A",
    "engine: sqlserver, server: two, catalogue: A",
    "engine: fabric, workspace: one",
    "engine: fabric, workspace: two",
    "engine: fabric, workspace: one, mirror: Warehouse/A",
  ];
  expect(new Set(estates.map(fileOf)).size).toBe(estates.length);
  expect(estates.map((keys) => fileOf(`${keys}, protected: true`))).toEqual(estates.map(fileOf));
});
