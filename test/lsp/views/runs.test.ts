import { expect, it } from "vitest";
import { runSteps } from "../../../server/src/lsp/views/runs";
import { hoursAgo } from "../../support/catalogue";

/** Each step is its name, what it waits for, its status, and the hour at which it ended if it ran. */
function stepsOf(...steps: [string, number[], string, number?][]) {
  return runSteps(
    steps.map(([name, upstream, status, ended]) => ({
      node: { id: name, logicalId: `Warehouse/Ops/S.${name}`, kind: "table", upstream },
      status,
      startedAt: null,
      outcome: { status, ran: ended && { startedAt: hoursAgo(0), finishedAt: hoursAgo(-ended) } },
    })),
  );
}

it("traces each blocked step to the failure behind it, however far back", () => {
  const steps = stepsOf(
    ["A", [], "succeeded", 1],
    ["B", [0], "failed", 2],
    ["C", [0, 1], "blocked"],
    ["D", [2], "blocked"],
  );
  expect(steps.map(({ blockedBy }) => blockedBy)).toEqual([null, null, "B", "B"]);
});

it("follows the critical path back through the upstream step that ended last", () => {
  const steps = stepsOf(
    ["Quick", [], "succeeded", 1],
    ["Slow", [], "succeeded", 5],
    ["Join", [0, 1], "succeeded", 7],
    ["Aside", [0], "succeeded", 6],
    ["Never", [2], "pending"],
  );
  expect(steps.filter(({ critical }) => critical).map(({ id }) => id)).toEqual(["Slow", "Join"]);
});

it("tells the line of a data file at which a step failed", () => {
  const failedAt = (place) => ({
    node: { id: "A", upstream: [] },
    status: "failed",
    startedAt: null,
    outcome: { status: "failed", problem: { message: "No date.", place } },
  });
  const steps = runSteps([failedAt({ file: "data/a.csv", line: 3 }), failedAt({ file: "S.A.yml" })]);
  expect(steps.map(({ message }) => message)).toEqual(["data/a.csv:3: No date.", "No date."]);
});
