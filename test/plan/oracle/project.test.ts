// One project, read by Weaver and by Heddle. The random estates have only rows that these tests made up.
import { expect, it } from "vitest";
import { previewEstate } from "../../../server/src/catalogue/weaver/project-rows";
import { estateOf } from "../../../server/src/catalogue/weaver/read-estate";
import { fabric } from "../../../server/src/engines/fabric/definition";
import type { Estate } from "../../../server/src/estate/estate";
import { planLoad } from "../../../server/src/plan/plan-load";
import { EVERYTHING } from "../../../server/src/plan/request";
import { readProject } from "../../../server/src/project/link";
import { python, sql } from "../../project/support";
import { NOW } from "../../support/catalogue";
import { scratchDirectory } from "../../support/files";
import { describeNeeding } from "../../support/outside";
import { askWeaverScript, WEAVER } from "./weaver-process";
import { rowsFromWeaver } from "./weaver-rows";

const header = (kind: string, id: string, more = "") =>
  `${kind} ID: ${id}\nDescription: Some.\nLineage: Known.\n${more}`;
const pythonTable = (id: string, imports: string) =>
  python(header("Table", id, "Schema:\n  id: int"), id.replace(".", "__"), `from weaver import Table\n${imports}`);
const shortcut = (name: string, type: string, targetType: string, target: string) =>
  `${name} = Shortcut("${type}", "${targetType}", "${target}")\n`;

const PROJECT = {
  "Lakehouse/Land/Files/Raw__Drop.py": python(
    header("Folder", "Raw.Drop", "File key: '*.csv'"),
    "Raw__Drop",
    "from weaver import Folder",
    "Folder",
  ),
  "Lakehouse/Land/Tables/Raw__Scan.py": pythonTable("Raw.Scan", "from Files.Raw__Drop import Raw__Drop"),
  "Lakehouse/Land/Tables/Raw.Fresh.sql": sql(
    header("View", "Raw.Fresh", "Dependencies: [Raw.Scan]"),
    "select id from Raw.Scan;",
  ),
  "Warehouse/Ops/shortcuts.yml": `logical:
  Warehouse/Ops/Land.Fresh: Lakehouse/Land/Tables/Raw.Fresh
  Warehouse/Ops/Land.Scan: Lakehouse/Land/Tables/Raw.Scan
`,
  "Warehouse/Ops/Core.Parcel.sql": sql(
    header("Table", "Core.Parcel"),
    "select id from Land.Fresh, _.Bookmark, Other.dbo.Thing",
  ),
  "Warehouse/Ops/Core.Depot.sql": sql(header("Table", "Core.Depot", "Static: true")),
  "Warehouse/Ops/Core.Manual.sql": sql(
    header("Table", "Core.Manual", "Has load procedure: false"),
    "select id from Core.Depot",
  ),
  "Warehouse/Ops/Core.Route.sql": sql(header("Table", "Core.Route"), "select id from Core.Manual, Core.Parcel"),
  "Lakehouse/Gold/shortcuts.py": [
    "from weaver import Shortcut\n",
    shortcut("Ops__Route", "table", "logical", "Warehouse/Ops/Core.Route"),
    shortcut("Ops__Relayed", "table", "logical", "Warehouse/Ops/Land.Scan"),
    shortcut("Land__Drop", "folder", "logical", "Lakehouse/Land/Files/Raw.Drop"),
    shortcut("Far__Away", "table", "physical", "Lakehouse/Elsewhere/Tables/dbo.Thing"),
    shortcut("Whole", "schema", "physical", "Lakehouse/Elsewhere/dbo"),
  ].join(""),
  "Lakehouse/Gold/Tables/Mart__Cost.py": pythonTable(
    "Mart.Cost",
    "from shortcuts import Ops__Route, Land__Drop, Far__Away, Whole",
  ),
  "Lakehouse/Gold/Tables/Mart__Scan.py": pythonTable(
    "Mart.Scan",
    "from shortcuts import Ops__Relayed\nfrom .Mart__Cost import Mart__Cost",
  ),
};

function orderAndEdges(estate: Estate) {
  const planning = planLoad(EVERYTHING, estate, NOW);
  if (planning.outcome === "refused") return planning.problems;
  const { nodes } = planning.plan;
  const edges = nodes.flatMap(({ id, upstream }) => upstream.map((position) => [nodes[position]?.id, id]));
  return { order: nodes.map(({ id }) => id), edges: edges.sort() };
}

describeNeeding(WEAVER, "A project with every kind of reference and shortcut", () => {
  it("has Weaver's plan, from Weaver's rows and from Heddle's own", () => {
    const root = scratchDirectory(PROJECT);
    const { catalogue, order, edges } = askWeaverScript("read_project.py", root);
    const project = readProject(root, fabric);
    const installed = estateOf(rowsFromWeaver(catalogue), "weaver");
    const preview = previewEstate(project, { engine: fabric, targets: {} });

    expect(project.problems).toEqual([]);
    expect(order).toHaveLength(10);
    expect(orderAndEdges(installed)).toEqual({ order, edges });
    expect(orderAndEdges(preview)).toEqual({ order, edges });

    const declared = ({ graph }: Estate) =>
      graph.objects
        .filter(({ key }) => key.schema !== "_")
        .map(({ id, type, role, loadKind, static: isStatic }) => ({ id, type, role, loadKind, isStatic }));
    expect(declared(preview)).toEqual(declared(installed));
  });
});
