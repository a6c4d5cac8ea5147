import { setImmediate as turn } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { HeddleError } from "../../server/src/common/problem";
import { duckdb } from "../../server/src/engines/duckdb/definition";
import { planLoad } from "../../server/src/plan/plan-load";
import { EVERYTHING } from "../../server/src/plan/request";
import { NO_ROWS } from "../../server/src/run/executor";
import { finishTime } from "../../server/src/run/forecast";
import { Frontier } from "../../server/src/run/frontier";
import { completeOutcomes } from "../../server/src/run/outcome";
import { runNodes } from "../../server/src/run/runner";
import { NOW, sketchedEstate } from "../support/catalogue";

const CAPACITY = { engine: duckdb, concurrency: { eachWarehouse: 2, allLakehouses: 3 } };
const planOf = (sketch, request = {}) => planLoad({ ...EVERYTHING, ...request }, sketchedEstate(sketch), NOW).plan;
const laneOf = ({ target }) => (target.itemType === "Warehouse" ? target.itemName : "lakehouses");
const roomOf = (lane) => (lane === "lakehouses" ? 3 : 2);

/** Tables that read earlier ones of their item, each with how long it takes and whether it fails. */
const tables = fc.array(
  fc.record({
    item: fc.constantFrom("Warehouse/A", "Warehouse/B", "Lakehouse/C/Tables", "Lakehouse/D/Tables"),
    reads: fc.uniqueArray(fc.nat(20), { maxLength: 4 }),
    turns: fc.integer({ min: 1, max: 4 }),
    fails: fc.nat(7).map((roll) => roll === 3),
  }),
  { minLength: 1, maxLength: 24, size: "max" },
);
const sketchOf = (all) =>
  Object.fromEntries(
    all.map(({ item, reads }, at) => [
      `${item}/S.T${at}`,
      reads.filter((each) => each < at && all[each].item === item).map((each) => `S.T${each}`),
    ]),
  );
const concurrencies = fc.option(fc.integer({ min: 1, max: 5 }), { nil: undefined });

describe("the frontier", () => {
  it("always takes the ready node with the longest path ahead, and only where there is room", () => {
    fc.assert(
      fc.property(tables, concurrencies, (all, concurrency) => {
        const plan = planOf(sketchOf(all), { concurrency });
        const { nodes } = plan;
        const durations = nodes.map((_, at) => all[at].turns);
        const path = (at) =>
          durations[at] +
          Math.max(0, ...nodes.flatMap(({ upstream }, next) => (upstream.includes(at) ? path(next) : [])));
        const frontier = new Frontier(plan, CAPACITY, durations);
        const [running, done] = [[], []];
        const mayStart = (at) =>
          ![...running, ...done].includes(at) &&
          nodes[at].upstream.every((each) => done.includes(each)) &&
          running.length < (concurrency ?? nodes.length) &&
          running.filter((each) => laneOf(nodes[each]) === laneOf(nodes[at])).length < roomOf(laneOf(nodes[at]));
        while (done.length < nodes.length) {
          const [best] = [...nodes.keys()].filter(mayStart).sort((left, right) => path(right) - path(left));
          expect(frontier.take()).toBe(best);
          if (best !== undefined) {
            running.push(best);
          } else {
            done.push(running.shift());
            frontier.release(done.at(-1));
            frontier.pass(done.at(-1));
          }
        }
      }),
    );
  });

  it("starts one slow table before a longer chain of quick ones", () => {
    const plan = planOf({
      "Warehouse/A/S.A1": [],
      "Warehouse/A/S.A2": ["S.A1"],
      "Warehouse/A/S.B1": [],
      "Warehouse/A/S.B2": ["S.B1"],
      "Warehouse/A/S.Slow": [],
    });
    const actual = plan.nodes.map(({ id }) => (id.endsWith("Slow") ? 40 : 10));
    expect(finishTime(plan, CAPACITY, actual)).toBe(40);
    expect(finishTime(plan, CAPACITY, [1, 1, 1, 1, 1], actual)).toBe(60);
  });
});

describe("the runner", () => {
  it.each(["fail_fast", "continue_on_error", "fault_tolerant"])("keeps order and limits under %s", (policy) =>
    fc.assert(
      fc.asyncProperty(tables, concurrencies, async (all, concurrency) => {
        const plan = planOf(sketchOf(all), { policy, concurrency });
        const running = new Set();
        const settled = new Map();
        const faults = [];
        const passes = (at) => settled.get(at) === "succeeded" || (policy === "fault_tolerant" && settled.has(at));
        const recorder = {
          async claim(at) {
            const node = plan.nodes[at];
            const neighbours = [...running].filter((each) => laneOf(plan.nodes[each]) === laneOf(node));
            if (running.has(at) || settled.has(at)) faults.push("twice");
            if (!node.upstream.every(passes)) faults.push("early");
            if (running.size === concurrency || neighbours.length === roomOf(laneOf(node))) faults.push("crowded");
            if (policy === "fail_fast" && [...settled.values()].includes("failed")) faults.push("after a failure");
            running.add(at);
            return true;
          },
          settle(at, { status }) {
            running.delete(at);
            settled.set(at, status);
          },
          news: async () => new Map(),
        };
        async function execute(node) {
          const { turns, fails } = all[plan.nodes.indexOf(node)];
          for (let left = turns; left > 0; left--) await turn();
          if (fails) throw new HeddleError({ code: "no_luck", message: "No luck." });
          return { outcome: "succeeded", counts: NO_ROWS };
        }
        const known = await runNodes({
          plan,
          recorder,
          executor: { execute },
          frontier: new Frontier(plan, CAPACITY, []),
          signal: new AbortController().signal,
          listener: { event() {}, ended() {} },
          invalid: new Map(),
        });

        expect([faults, running.size]).toEqual([[], 0]);
        const statuses = completeOutcomes(plan, known, { status: "pending" }).map(({ status }) => status);
        const mayStop = policy === "fail_fast" && statuses.includes("failed");
        expect(statuses).toEqual(
          plan.nodes.map(({ upstream }, at) => {
            if (!upstream.every(passes)) return "blocked";
            if (mayStop && !settled.has(at)) return "pending";
            return all[at].fails ? "failed" : "succeeded";
          }),
        );
      }),
      { numRuns: 40 },
    ),
  );
});
