import { expect, it } from "vitest";
import { graphNodes } from "../../../server/src/lsp/views/graph-nodes";
import { planLoad } from "../../../server/src/plan/plan-load";
import { EVERYTHING } from "../../../server/src/plan/request";
import { NOW, sketchedEstate } from "../../support/catalogue";

const SKETCH = {
  "Lakehouse/Landing/Tables/Raw.Flight": {},
  "Warehouse/Ops/Landed.Flight": { shortcut: "Lakehouse/Landing/Tables/Raw.Flight" },
  "Warehouse/Ops/Flight.Delay": ["Landed.Flight"],
  "Warehouse/Ops/Flight.Late": { view: true, reads: ["Flight.Delay"] },
  "Warehouse/Ops/Flight.Worst": ["Flight.Late"],
};

function drawn(request, installedBy) {
  const estate = sketchedEstate(SKETCH, installedBy);
  const nodes = graphNodes(planLoad({ ...EVERYTHING, ...request }, estate, NOW).plan, estate, NOW);
  return nodes.map(({ name, role, upstream, why }) => [name, role, upstream.map((at) => nodes[at].name), why]);
}

it("tells each role apart, says why, and draws edges through what is crossed and through barriers", () => {
  expect(drawn({ names: ["Flight[.]Delay"], ancestors: true, descendants: true }, "weaver")).toEqual([
    ["Raw.Flight", "ancestor", [], "Flight.Delay depends on it, so --ancestors adds it."],
    ["Refresh Landing", "barrier", ["Raw.Flight"], expect.stringContaining("must catch up before Raw.Flight")],
    ["Flight.Delay", "seed", ["Refresh Landing"], "It matches Flight[.]Delay"],
    ["Flight.Worst", "descendant", ["Flight.Late"], "It depends on Flight.Delay, so --descendants adds it."],
    ["Flight.Late", "crossed", ["Flight.Delay"], expect.stringContaining("A View does not load")],
  ]);
});

it("draws no edge in a named run, which has no order", () => {
  expect(drawn({ names: [".*"] }, "heddle").flatMap(([, , upstream]) => upstream)).toEqual([]);
});

it("gives a stale seed its reason", () => {
  expect(drawn({ stale: true }, "heddle")[0][3]).toBe("It is waiting for a load.");
});
