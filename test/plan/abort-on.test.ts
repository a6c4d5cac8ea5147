import { expect, it } from "vitest";
import { failureStopsRun } from "../../server/src/plan/abort-on";
import { planLoad } from "../../server/src/plan/plan-load";
import { EVERYTHING } from "../../server/src/plan/request";
import { NOW, sketchedEstate } from "../support/catalogue";

const estate = sketchedEstate({ "Lakehouse/Landing/Tables/Raw.Parcel": [], "Warehouse/Ops/Parcel.Daily": [] });
const planOf = (pattern) =>
  planLoad(
    { ...EVERYTHING, items: ["Lakehouse/Landing"], policy: "continue_on_error", abortOn: [pattern] },
    estate,
    NOW,
  ).plan;

it.each([
  ["raw[.]parcel", true, []],
  ["Tables/Raw[.].*", true, []],
  ["Lakehouse/Landing/.*", true, []],
  ["Parcel[.]Daily", false, []],
  ["Raw", false, ["abort_on_unmatched"]],
])("--abort-on %s", (pattern, stops, codes) => {
  const plan = planOf(pattern);
  expect([failureStopsRun(plan, plan.nodes[0]), plan.messages.map(({ code }) => code)]).toEqual([stops, codes]);
});
