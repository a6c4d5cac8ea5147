import { expect, it } from "vitest";
import { planLoad } from "../../server/src/plan/plan-load";
import { EVERYTHING } from "../../server/src/plan/request";
import { readSelectors } from "../../server/src/project/power-bi";
import { NOW, sketchedEstate } from "../support/catalogue";
import { scratchDirectory } from "../support/files";

const estate = sketchedEstate(
  { "SemanticModel/Delays": [], "SemanticModel/Gates": [], "SemanticModel/Fares": [] },
  "weaver",
);

function plan(...items: string[]) {
  const source = scratchDirectory({
    "PowerBI/Ops/Gates.tmdl": "",
    "PowerBI/Ops/Gates.SemanticModel/definition/model.tmdl": "",
    "PowerBI/Ops/models/Delays.SemanticModel/definition.pbism": "",
    "PowerBI/Ops/Daily.Report/definition.pbir": "",
    "PowerBI/Sales/Fares.tmdl": "",
    "PowerBI/Wall/Board.Report/definition.pbir": "",
    "PowerBI/annotations/Shared.tmdl": "",
  });
  const request = { ...EVERYTHING, items };
  return planLoad(request, estate, NOW, readSelectors(source, request));
}

it("selects the models of one Power BI project, or of them all", () => {
  expect(plan("PowerBI/Ops").plan.items).toEqual(["SemanticModel/Delays", "SemanticModel/Gates"]);
  expect(plan("PowerBI").plan.items).toEqual(["SemanticModel/Delays", "SemanticModel/Fares", "SemanticModel/Gates"]);
});

it("refuses a selector that stands for nothing, which must not mean everything", () => {
  expect(plan("PowerBI/Wall").problems).toMatchObject([{ code: "selector_empty" }]);
  expect(plan("PowerBI/Sale").problems).toMatchObject([{ code: "selector_empty", suggestion: "PowerBI/Sales" }]);
});

it("places a problem at the word that was typed", () => {
  expect(plan("PowerBI", "Warehouse/Nowhere").problems).toMatchObject([{ word: { field: "items", index: 1 } }]);
});
