import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { wordsOfArguments } from "../../../server/src/command/command";
import { parseCommand } from "../../../server/src/command/parse";
import { selectingLines } from "../../../server/src/lsp/views/selection";
import { planLoad } from "../../../server/src/plan/plan-load";
import { NOW, sketchedEstate } from "../../support/catalogue";

const estate = sketchedEstate({
  "Lakehouse/Landing/Files/Raw.Flight": {},
  "Lakehouse/Landing/Tables/Raw.Flight": {},
  "Lakehouse/Landing/Tables/Raw.Airport": {},
  "Warehouse/Ops/Raw.Flight": {},
  "Warehouse/Ops/Flight.Day": {},
  "Warehouse/Ops/Flight.Delay": {},
  "Warehouse/Ops/Flight.a|b (c)*": {},
  "Warehouse/Ops/-Odd.--dry-run": {},
  "Warehouse/Test/Flight.Day": {},
  "Warehouse/Test/Flight.Delay": {},
});
const { graph } = estate;
const lines = (ids, flags = []) =>
  selectingLines(
    graph,
    ids.map((id) => graph.byId.get(id)),
    flags,
  );

function seedsOf(line) {
  const { command, problems } = parseCommand(wordsOfArguments(line));
  expect(problems).toEqual([]);
  const { plan } = planLoad(command.request, estate, NOW);
  return plan.nodes.filter(({ reason }) => reason === "selected").map(({ subject }) => subject.id);
}

it("selects exactly what was picked, though names repeat across items and areas", () => {
  const picks = fc.subarray([...graph.byId.keys()]);
  fc.assert(
    fc.property(picks, fc.constantFrom([], ["--descendants"]), (ids, flags) => {
      expect(lines(ids, flags).flatMap(seedsOf).sort()).toEqual(ids.toSorted());
    }),
    { numRuns: 300 },
  );
});

it("names a whole item without a pattern, so that its load keeps its order", () => {
  expect(lines(["Warehouse/Test/Flight.Day", "Warehouse/Test/Flight.Delay"])).toEqual([["load", "Warehouse/Test"]]);
});

it("lets an expansion reach every item that holds no namesake", () => {
  expect(lines(["Lakehouse/Landing/Tables/Raw.Airport"], ["--descendants"])).toEqual([
    ["load", "--name", "Tables/Raw[.]Airport", "--descendants"],
  ]);
  expect(lines(["Warehouse/Ops/Flight.Day"], ["--ancestors"])).toEqual([
    ["load", "Warehouse/Ops", "Lakehouse/Landing", "--name", "Flight[.]Day", "--ancestors"],
  ]);
});

describe("related tables", () => {
  const chain = sketchedEstate({
    "Warehouse/Mart/Raw.Day": ["Ops.Leg"],
    "Warehouse/Mart/Ops.Leg": { shortcut: "Warehouse/Ops/Raw.Leg" },
    "Warehouse/Mart/Raw.Leg": {},
    "Warehouse/Ops/Raw.Leg": {},
    "Warehouse/Ops/Flight.Hop": ["Raw.Leg"],
    "Warehouse/Ops/Flight.Day": ["Flight.Hop"],
  });
  const plansOf = (...ids) =>
    selectingLines(
      chain.graph,
      ids.map((id) => chain.graph.byId.get(id)),
      [],
    ).map((line) =>
      planLoad(parseCommand(wordsOfArguments(line)).command.request, chain, NOW).plan.nodes.map(
        ({ subject, upstream }) => [subject.id, upstream],
      ),
    );

  it("run in dependency order, without what lies between them", () => {
    expect(plansOf("Warehouse/Ops/Flight.Day", "Warehouse/Ops/Raw.Leg")).toEqual([
      [
        ["Warehouse/Ops/Raw.Leg", []],
        ["Warehouse/Ops/Flight.Day", [0]],
      ],
    ]);
  });

  it("run upstream item first when a namesake splits them", () => {
    expect(plansOf("Warehouse/Mart/Raw.Day", "Warehouse/Ops/Raw.Leg")).toEqual([
      [["Warehouse/Ops/Raw.Leg", []]],
      [["Warehouse/Mart/Raw.Day", []]],
    ]);
  });
});
