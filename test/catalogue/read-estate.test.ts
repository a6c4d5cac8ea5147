import { expect, it } from "vitest";
import { previewEstate } from "../../server/src/catalogue/weaver/project-rows";
import {
  estateOf,
  readCatalogueRows,
  readStatusRows,
  withStatuses,
} from "../../server/src/catalogue/weaver/read-estate";
import { locate } from "../../server/src/configuration/configuration";
import { duckdb } from "../../server/src/engines/duckdb/definition";
import { fabric } from "../../server/src/engines/fabric/definition";
import { localStore } from "../../server/src/engines/local-directory";
import { planLoad } from "../../server/src/plan/plan-load";
import { EVERYTHING } from "../../server/src/plan/request";
import { readProject } from "../../server/src/project/link";
import { sql } from "../project/support";
import { NOW } from "../support/catalogue";
import { scratchProject } from "../support/heddle";

it("reads back from a build the graph that the preview showed, and keeps it across a load", async () => {
  const project = scratchProject({
    "Warehouse/Ops/Raw.Depot.sql": sql("Table ID: Raw.Depot\nStatic: true"),
    "Warehouse/Ops/Core.Route.sql": sql(
      "Table ID: Core.Route\nSchema:\n  id: integer",
      "select id from RAW.depot union select id from raw.Depot union select id from Core.Route union select 2 from _.Bookmark",
    ),
  });
  const deployment = locate(project.root, {});
  const store = localStore(deployment);
  await project.ok("build");
  const built = estateOf(JSON.parse(JSON.stringify(await readCatalogueRows(store))), "heddle");
  await project.ok("load");
  const loaded = withStatuses(built, await readStatusRows(store));
  await store.close();

  expect(built.graph.objects).toEqual(
    previewEstate(readProject(project.root, duckdb), deployment.settings).graph.objects,
  );
  expect(built.graph.objects).toMatchObject([
    { id: "Warehouse/Ops/Core.Route", upstream: [1], unresolved: [], external: [] },
    { id: "Warehouse/Ops/Raw.Depot", static: true },
  ]);
  expect(loaded.graph).toBe(built.graph);
  expect([built, loaded].map(({ statuses }) => statuses[0]?.result)).toEqual(["Pending", "Succeeded"]);
});

it("previews a semantic model, though no build has recorded its GUIDs", () => {
  const nothing = { items: [], declarations: new Map(), problems: [] };
  const estate = previewEstate(nothing, { engine: fabric, targets: { "SemanticModel/Sales": "Live" } }, [
    "SemanticModel/Sales",
  ]);
  expect(planLoad(EVERYTHING, estate, NOW)).toMatchObject({ plan: { nodes: [{ id: "load:SemanticModel/Live" }] } });
});
