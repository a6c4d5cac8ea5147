import { expect, it } from "vitest";
import { dispatchLocationOf } from "../../../server/src/catalogue/weaver/loads";
import { uncataloguedEstate } from "../../../server/src/engines/fabric/uncatalogued";
import { planLoad } from "../../../server/src/plan/plan-load";
import { EVERYTHING } from "../../../server/src/plan/request";
import { NOW } from "../../support/catalogue";
import { guidOf, serveFabric } from "../../support/fabric/services";
import { workspaceAt } from "./harness";

const items = [
  "Lakehouse/Ops",
  "SemanticModel/Twin",
  "SemanticModel/Twin",
  "Warehouse/Ops",
  "SemanticModel/Delays",
  "SemanticModel/Fares_PROD",
];

it("finds items by type and name across pages, and asks only once", async () => {
  const fabric = await serveFabric({ items, warehouseHost: "ops.example" });
  const workspace = workspaceAt(fabric);
  expect(await Promise.all([workspace.warehouseHost("Ops"), workspace.warehouseHost("Ops")])).toEqual([
    "ops.example",
    "ops.example",
  ]);
  expect(await workspace.itemId("Lakehouse", "Ops")).toBe(guidOf("Lakehouse/Ops"));
  expect(new Set(fabric.received.map(({ url }) => url.href)).size).toBe(fabric.received.length);
});

it("names an item that is missing or ambiguous", async () => {
  const workspace = workspaceAt(await serveFabric({ items }));
  await expect(workspace.warehouseHost("ops")).rejects.toMatchObject({
    problems: [{ message: 'There is no Warehouse named "ops" in workspace Airline.', help: 'Did you mean "Ops"?' }],
  });
  await expect(workspace.itemId("SemanticModel", "Twin")).rejects.toThrow(/more than one SemanticModel named "Twin"/);
});

it("reports the service's own error, and asks again next time", async () => {
  const fabric = await serveFabric({ items });
  const workspace = workspaceAt(fabric);
  fabric.script.intercept = () => ({ status: 403, body: { errorCode: "InsufficientScopes", message: "No scope." } });
  await expect(workspace.id()).rejects.toThrow(/workspaces: HTTP 403: InsufficientScopes: No scope\.$/);
  fabric.script.intercept = () => undefined;
  expect(await workspace.id()).toBe(guidOf("Airline"));
});

async function planWithoutCatalogue(request) {
  const targets = { "SemanticModel/Fares": "Fares_PROD", "Warehouse/Ops": "Ops" };
  const estate = await uncataloguedEstate(workspaceAt(await serveFabric({ items })), { targets });
  return planLoad({ ...EVERYTHING, items: ["SemanticModel/Delays"], ...request }, estate, NOW);
}

it("plans a refresh with no catalogue, by configured target or by the model's own name", async () => {
  const { plan } = await planWithoutCatalogue({ items: ["SemanticModel/Fares", "SemanticModel/Delays"] });
  expect(plan.nodes.map((node) => [node.id, dispatchLocationOf(node).split("/")[3]])).toEqual([
    ["load:SemanticModel/Delays", guidOf("SemanticModel/Delays")],
    ["load:SemanticModel/Fares_PROD", guidOf("SemanticModel/Fares_PROD")],
  ]);
});

it.each([
  [{ items: [] }, "Loading every item needs a Weaver catalogue."],
  [{ items: ["Warehouse/Ops"] }, "Loading Warehouse/Ops needs a Weaver catalogue."],
  [
    { items: ["SemanticModel/Twin"] },
    "The workspace has no model for SemanticModel/Twin, or has more than one of that name.",
  ],
  [{ names: ["Delays"] }, "--name needs a Weaver catalogue."],
  ...["stale", "reload", "ancestors", "descendants"].map((flag) => [
    { [flag]: true },
    `--${flag} needs a Weaver catalogue.`,
  ]),
])("refuses %o with no catalogue", async (request, message) => {
  expect(await planWithoutCatalogue(request)).toMatchObject({ outcome: "refused", problems: [{ message }] });
});
