import { expect, it } from "vitest";
import { draw, nextBox } from "../../client/webview/plan/layout";
import { membersOf, sceneOf } from "../../client/webview/plan/scene";

const FRAME = { width: 1200, height: 700 };

const nodesOf = (count, schemaOf, upstreamOf) =>
  Array.from({ length: count }, (_, at) => ({
    id: `T${at}`,
    name: `T${at}`,
    item: "Warehouse/Main",
    schema: schemaOf(at),
    upstream: upstreamOf(at),
  }));

it.each([
  [
    "six layers",
    nodesOf(
      3000,
      (at) => `S${Math.floor(at / 500)}`,
      (at) => (at < 500 ? [] : [at - 500, (at * 7) % 500]),
    ),
  ],
  [
    "a schema each",
    nodesOf(
      3000,
      (at) => `S${at}`,
      (at) => (at === 0 ? [] : [at - 1]),
    ),
  ],
  [
    "one hub",
    nodesOf(
      3000,
      () => "S",
      (at) => (at === 0 ? [] : [0]),
    ),
  ],
  [
    "schemas that read each other",
    nodesOf(
      3000,
      (at) => `S${at % 23}`,
      (at) => (at === 0 ? [] : [((at * 7919) % 1009) % at]),
    ),
  ],
])("folds 3,000 nodes into few boxes that hold them all, and can show any one: %s", (_, nodes) => {
  const folded = sceneOf(nodes);
  expect(draw(folded, FRAME).boxes.length).toBeLessThanOrEqual(18);
  expect(new Set(folded.boxes.flatMap(membersOf)).size).toBe(3000);

  const near = draw(sceneOf(nodes, "T1500"), FRAME).boxes.map(({ box }) => box.key);
  expect(near).toEqual(expect.arrayContaining(["T1500", ...nodes[1500].upstream.map((at) => `T${at}`)]));
  expect(near.length).toBeLessThan(30);
});

it("lets the arrow keys reach every box", () => {
  const drawing = draw(
    sceneOf(
      nodesOf(
        40,
        () => "S",
        (at) => (at < 8 ? [] : [(at * 5) % 8, at - 8]),
      ),
    ),
    FRAME,
  );
  const ways = [
    { x: 1, y: 0 },
    { x: -1, y: 0 },
    { x: 0, y: 1 },
    { x: 0, y: -1 },
  ];
  const reached = new Set([drawing.boxes[0]]);
  for (const box of reached) for (const way of ways) reached.add(nextBox(drawing, box, way) ?? box);
  expect(reached.size).toBe(40);
});
