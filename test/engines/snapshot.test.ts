import { expect, it, onTestFinished } from "vitest";
import { readCatalogueRows } from "../../server/src/catalogue/read-estate";
import { FabricEngine } from "../../server/src/engines/fabric/engine";
import { FabricServices, serviceSettings } from "../../server/src/engines/fabric/services";
import { snapshotFacts, snapshotStore, takeSnapshot } from "../../server/src/engines/snapshot";
import { locate } from "../../server/src/project/configuration";
import { weaverProject } from "../support/fabric/weaver-project";

const SKETCH = { "Warehouse/Ops/Raw.Flight": { mirrored: true, loaded: 1 }, "Warehouse/Ops/Mart.Delay": { loaded: 2 } };

async function remoteEstate(options = {}) {
  const project = await weaverProject(SKETCH, { configuration: "mirror: Warehouse/Production", ...options });
  const site = locate(project.root, {});
  const token = async () => "token";
  const services = new FabricServices(token, serviceSettings(project.fabric.env));
  const engine = new FabricEngine(site, { interactive: false, variable: async () => undefined, token }, services);
  const snapshot = snapshotStore(site);
  onTestFinished(() => Promise.all([engine.close(), snapshot.close()]).then(() => {}));
  return { ...project, site, engine, snapshot, take: () => takeSnapshot(site, engine) };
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
  const { site, take } = await remoteEstate();
  await take();
  const moved = { ...site, settings: { ...site.settings, catalogue: "Warehouse/Other" } };
  expect(await snapshotFacts(snapshotStore(moved))).toBeUndefined();
});
