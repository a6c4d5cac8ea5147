import { fakeAzureCli } from "../azure-cli";
import { catalogueOf, type EstateSketch } from "../catalogue";
import { scratchProject } from "../heddle";
import { serveWarehouses, type WarehouseOptions } from "../tds/warehouses";
import { boundToFabric, type FabricOptions, serveFabric } from "./services";

/** A Weaver project with no set-up for Heddle, and stand-ins for its sign-in, its workspace and its Warehouses. */
export async function weaverProject(
  sketch: EstateSketch,
  {
    configuration = "",
    targets = {},
    python,
    ...options
  }: WarehouseOptions & { configuration?: string; targets?: object; python?: FabricOptions["python"] } = {},
) {
  const rows = boundToFabric(catalogueOf(sketch, { ...targets }));
  const catalogues = { Weaver: rows, Production: { statuses: rows.mirrorStatuses ?? [] }, ...options.catalogues };
  const tds = await serveWarehouses({ ...options, catalogues });
  const items = [
    ...rows.installations.map((row) => `${row.itemType}/${row.targetName}`),
    ...Object.keys(catalogues).map((name) => `Warehouse/${name}`),
    "Environment/Runtime",
  ];
  const fabric = await serveFabric({ items, warehouseHost: tds.server, python });
  const az = fakeAzureCli();
  const project = scratchProject(
    { "workspace-config.yml": `workspace: Airline\ncatalogue: Warehouse/Weaver\n${configuration}` },
    { ...fabric.env, ...az.env },
  );
  project.write({ "heddle.yml": null });
  return { ...project, tds, fabric, az, rows, catalogue: tds.catalogues.Weaver };
}
