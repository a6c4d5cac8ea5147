// Weaver itself, from PyPI, plans the same random estates. docs/coming-from-weaver.md lists the differences.
import fc from "fast-check";
import { beforeAll, expect, it } from "vitest";
import { NO_CATALOGUE_ROWS } from "../../../server/src/catalogue/weaver/catalogue-rows";
import { dispatchLocationOf, primitiveKindOf } from "../../../server/src/catalogue/weaver/loads";
import { estateOf } from "../../../server/src/catalogue/weaver/read-estate";
import { wordsOfArguments } from "../../../server/src/command/command";
import { parseCommand } from "../../../server/src/command/parse";
import { loadArguments } from "../../../server/src/command/write";
import { isoText } from "../../../server/src/common/instant";
import { assessLoads } from "../../../server/src/estate/health";
import { itemId } from "../../../server/src/estate/identity";
import type { Plan } from "../../../server/src/plan/plan";
import { planLoad } from "../../../server/src/plan/plan-load";
import { cutoffInstant, EVERYTHING } from "../../../server/src/plan/request";
import { catalogueOf, hoursAgo, NOW } from "../../support/catalogue";
import { describeNeeding } from "../../support/outside";
import { type RandomCase, randomCases } from "../random-estate";
import { askWeaverScript, WEAVER } from "./weaver-process";
import { weaverMapping } from "./weaver-rows";

const ESTATES = Number(process.env.HEDDLE_TEST_ESTATES ?? 500);

/** Heddle's code for each of Weaver's refusals, by Weaver's words. */
const REFUSALS = {
  argument: /cannot be used together/,
  item_not_installed: /no installation|not installed in/,
  address_ambiguous: /one physical address/,
  model_not_built: /not certified/,
  name_unmatched: /no installed loadable object/,
  name_ambiguous: /more than one installed loadable/,
  dependency_unresolved: /depends on|invalid dependency|imports/,
  dependency_cycle: /contain a cycle/,
  reload_of_folder: /reload supports tables only/,
};

const SHARED_MESSAGES = ["dependency_external", "stale_mirrored"];

function asWeaverReports({ items, nodes, messages }: Plan) {
  return {
    requested: items,
    nodes: nodes.map((node) => ({
      node_id: node.id,
      logical_id: node.subject?.id ?? null,
      physical_target: itemId(node.target),
      primitive_kind: primitiveKindOf(node),
      dispatch_location: dispatchLocationOf(node),
    })),
    order: nodes.map(({ id }) => id),
    edges: nodes.flatMap(({ id, upstream }) => upstream.map((position) => [nodes[position]?.id, id])).sort(),
    messages: messages.filter(({ code }) => SHARED_MESSAGES.includes(code)).map(({ code }) => ({ code })),
  };
}

/** Through the command line's grammar, which is what refuses options that do not combine. */
function planAsTyped(request, estate) {
  const { command, problems } = parseCommand(wordsOfArguments(loadArguments(request)));
  return problems.length > 0 ? { outcome: "refused", problems } : planLoad(command.request, estate, NOW);
}

function askBoth(drawn: Omit<RandomCase, "parents">[]) {
  const cases = drawn.map(({ sketch, targets, requests }) => {
    const rows = { mirrorStatuses: [], ...catalogueOf(sketch, targets) };
    return { sketch, rows, estate: estateOf(rows, "weaver"), requests };
  });
  const questions = cases.map(({ rows, requests }) => ({
    catalogue: weaverMapping(rows),
    mirrored: weaverMapping({ ...NO_CATALOGUE_ROWS, statuses: rows.mirrorStatuses }),
    as_of: isoText(hoursAgo(24)),
    requests: requests.map((request) => ({ ...request, as_of: isoText(cutoffInstant(request.asOf, NOW)) })),
  }));
  const answers = askWeaverScript("ask_weaver.py", questions);
  const estates = cases.map((each, at) => ({ ...each, health: answers[at].health }));
  const runs = cases.flatMap(({ sketch, estate, requests }, at) =>
    requests.map((request, run) => ({
      context: JSON.stringify({ request, sketch }),
      heddle: planAsTyped(request, estate),
      weaver: answers[at].runs[run],
    })),
  );
  return { estates, runs };
}

describeNeeding(WEAVER, `On ${ESTATES} random estates, Heddle agrees with Weaver`, () => {
  let asked: ReturnType<typeof askBoth>;
  beforeAll(() => {
    asked = askBoth(fc.sample(randomCases({ faults: true, cycles: false }), ESTATES));
  }, 600_000);

  it("on every subject's health and findings", () => {
    const seen = new Set();
    for (const { sketch, estate, health } of asked.estates) {
      const assessed = assessLoads(estate, hoursAgo(24)).map(({ subject, severity, findings }) => {
        for (const { code } of findings) seen.add(code);
        return [subject.id, [severity, ...findings.map(({ code }) => code)]];
      });
      expect(Object.fromEntries(assessed), JSON.stringify(sketch)).toEqual(health);
    }
    expect(seen.size, "kinds of finding that the estates reached").toBe(6);
  });

  it("on nodes, barriers, edges, order and messages", () => {
    const seen = new Set();
    for (const { context, heddle, weaver } of asked.runs.filter(({ weaver }) => !weaver.refused)) {
      if (heddle.outcome === "refused") expect.fail(`${heddle.problems[0]?.message} ${context}`);
      expect({ ...weaver, edges: weaver.edges.toSorted() }, context).toMatchObject(asWeaverReports(heddle.plan));
      for (const node of heddle.plan.nodes) seen.add(primitiveKindOf(node));
    }
    expect(seen.size, "kinds of node that the plans reached").toBe(6);
  });

  it("on what is refused, and why", () => {
    const seen = new Set();
    for (const { context, heddle, weaver } of asked.runs.filter(({ weaver }) => weaver.refused)) {
      const [code] = Object.entries(REFUSALS).find(([, words]) => words.test(weaver.refused)) ?? [weaver.refused];
      // Weaver stops at its first problem, and Heddle tells all that it finds at the same stage.
      expect(heddle.outcome === "refused" ? heddle.problems.map((each) => each.code) : [], context).toContain(code);
      seen.add(code);
    }
    expect(seen).toEqual(new Set(Object.keys(REFUSALS)));
  });
});

describeNeeding(WEAVER, "Heddle differs from Weaver on purpose", () => {
  it("by planning past a cycle or a missing table elsewhere, a name with __, and a physical shortcut", () => {
    const sketches = [
      { "Warehouse/Other/Loop.A": { reads: ["Loop.B"] }, "Warehouse/Other/Loop.B": { reads: ["Loop.A"] } },
      { "Warehouse/Other/Core.A": { reads: ["Raw.Gone"] } },
      { "Lakehouse/Gold/Tables/Raw.A__B": {}, "Lakehouse/Gold/Tables/Core.C": { reads: ["Raw.A__B"] } },
      {
        "Lakehouse/Gold/Tables/Far.A": { shortcut: "physical" },
        "Lakehouse/Gold/Tables/Core.C": { reads: ["shortcuts.Far__A"] },
      },
    ];
    const requests = [{ ...EVERYTHING, items: ["Lakehouse/Gold"] }];
    const { runs } = askBoth(
      sketches.map((each) => ({ sketch: { "Lakehouse/Gold/Tables/Raw.Plain": {}, ...each }, targets: {}, requests })),
    );
    expect(runs).toMatchObject(Array(4).fill({ heddle: { plan: { messages: [] } } }));
    expect(runs.map(({ weaver }) => weaver)).toMatchObject([
      { refused: expect.stringContaining("cycle") },
      { refused: expect.stringContaining("only belong to a Lakehouse") },
      { refused: expect.stringContaining("incompatible dependency reference") },
      { messages: [{ code: "dependency_external" }] },
    ]);
  });
});
