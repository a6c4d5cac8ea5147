import { join } from "node:path";
import { onTestFinished } from "vitest";
import { SqliteStore } from "../../../server/src/catalogue/stores/sqlite";
import { estateOf } from "../../../server/src/catalogue/weaver/read-estate";
import { ServiceExecutor } from "../../../server/src/engines/fabric/service-executor";
import { FabricServices, serviceSettings } from "../../../server/src/engines/fabric/services";
import { Workspace } from "../../../server/src/engines/fabric/workspace";
import { planLoad } from "../../../server/src/plan/plan-load";
import { EVERYTHING } from "../../../server/src/plan/request";
import { NO_ROWS } from "../../../server/src/run/executor";
import { weaverMapping } from "../../plan/oracle/weaver-rows";
import { catalogueOf, type EstateSketch, NOW } from "../../support/catalogue";
import { boundToFabric, serveFabric } from "../../support/fabric/services";
import { scratchDirectory, writeFiles } from "../../support/files";
import { findProgram, toolsDirectory } from "../../support/outside";

/** The Python that has `weaverstack`. */
export const weaverPython = findProgram("weaver", join(toolsDirectory, "weaver", "bin"))?.replace(/weaver$/, "python");

export function workspaceAt(fabric, settings = {}) {
  const quick = {
    ...serviceSettings(fabric.env),
    pollMilliseconds: 20,
    patience: { backoffMilliseconds: 1 },
    ...settings,
  };
  return new Workspace(new FabricServices(async () => "token", quick), "Airline");
}

/** A sketched estate in the stand-in's workspace, whose nodes a test runs one by one. */
export async function installed(
  sketch: EstateSketch,
  { request = {}, services = {}, estate: given = {}, python = {} } = {},
) {
  const rows = boundToFabric(catalogueOf(sketch));
  const items = [...rows.installations.map((row) => `${row.itemType}/${row.targetName}`), "Environment/Runtime"];
  const fabric = await serveFabric({ items, python });
  writeFiles(fabric.oneLake, { "catalogue.json": JSON.stringify(weaverMapping(rows)) });
  const estate = estateOf(rows, "weaver");
  const catalogue = new SqliteStore(join(scratchDirectory(), "catalogue.sqlite"), () => {});
  const warehouses = { execute: async () => ({ outcome: "succeeded", counts: { ...NO_ROWS, inserted: 1 } }) };
  const settings = { workspace: "Airline", catalogue: "Warehouse/Weaver", environment: "Runtime", ...given };
  const executor = new ServiceExecutor({
    workspace: workspaceAt(fabric, services),
    settings,
    catalogue,
    warehouses,
  });
  onTestFinished(async () => {
    await executor.close();
    await catalogue.close();
  });

  const planOf = (changes = {}) => planLoad({ ...EVERYTHING, ...request, ...changes }, estate, NOW).plan;
  const stop = new AbortController();
  const run = (id: string, changes = {}) => {
    const plan = planOf(changes);
    return executor.execute(
      plan.nodes.find((node) => node.id === id),
      { plan, signal: stop.signal },
    );
  };
  return { ...fabric, catalogue, warehouses, executor, planOf, run, stop };
}

/** A Python document such as `Tables/Raw.Flight`, where Weaver installs it in a Lakehouse's Files. */
export function weaverModule(name: string, header: string, read: string[]) {
  const [area, id] = name.split("/");
  const [kind, className] = [area === "Files" ? "Folder" : "Table", id.replace(".", "__")];
  const docstring = `"""\n${kind} ID: ${id}\nDescription: Flights.\nLineage: The airline.\n${header}\n"""`;
  const body = read.map((line) => `        ${line}\n`).join("");
  const text = `${docstring}\nfrom weaver import ${kind}\n\nclass ${className}(${kind}):\n    def read(self):\n${body}`;
  return { [`_/Load/${area}/${className}.py`]: text };
}
