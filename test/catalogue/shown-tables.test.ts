import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { readShownTables } from "../../server/src/catalogue/shown-tables";
import { SqliteStore } from "../../server/src/catalogue/stores/sqlite";
import { estateOf, readCatalogueRows } from "../../server/src/catalogue/weaver/read-estate";
import { document, scratchProject } from "../support/heddle";

it("copies a table of the catalogue for SQL that reaches it through views, and for no other", async () => {
  const project = scratchProject({
    "Warehouse/Main/Ops.Runs.sql": document("View ID: Ops.Runs", 'select "Result" from _.Log'),
    "Warehouse/Main/Ops.Tally.sql": document("View ID: Ops.Tally", "select count(*) as n from Ops.Runs"),
    "Warehouse/Main/Ops.Kept.sql": document("Table ID: Ops.Kept", 'select n from ops."TALLY"'),
  });
  await project.ok("load", "--build");
  expect(await project.query("select Kept.n as kept, Tally.n from Ops.Kept, Ops.Tally")).toEqual([{ kept: 0, n: 1 }]);

  const store = new SqliteStore(join(project.root, ".heddle/local/catalogue.sqlite"));
  onTestFinished(() => store.close());
  const shownTo = await readShownTables(store, async () => estateOf(await readCatalogueRows(store), "heddle").graph);
  expect(["from Ops.Tally", "from Ops.Kept, 'reruns.csv'"].map(shownTo)).toEqual([["Log"], []]);
});
