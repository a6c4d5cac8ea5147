import { resolve } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { argumentOf, wordsOfArguments } from "../../server/src/command/command";
import { COMMAND_NAMES, FLAGS } from "../../server/src/command/options";
import { parseCommand } from "../../server/src/command/parse";
import { loadArguments } from "../../server/src/command/write";
import { instantFromMicroseconds } from "../../server/src/common/instant";
import { escapeName } from "../../server/src/plan/pattern";
import { EVERYTHING } from "../../server/src/plan/request";

const parse = (line, directory?) => parseCommand(wordsOfArguments(line.split(" ").filter(Boolean)), directory);

describe("a command line", () => {
  it.each([
    ["", { name: "help" }],
    ["help load", { name: "help", topic: "load" }],
    ["load --name -h", { name: "help", topic: "load" }],
    ["--version", { name: "version" }],
    ["init demo", { name: "init", directory: "demo" }],
    ["add a.csv -- --b.csv", { name: "add", files: ["a.csv", "--b.csv"] }],
    ["--estate prod build -y --json", { name: "build", yes: true, json: true, choice: { estate: "prod" } }],
    ["health --as-of 2h", { name: "health", asOf: { ageMicroseconds: 72e8 } }],
    ["history 1f", { name: "history", run: "1f" }],
    ["query --item Warehouse/Ops select", { name: "query", item: "Warehouse/Ops", sql: "select" }],
    ["export airflow --plan=night", { name: "export", plan: "night" }],
    ["lsp --stdio --clientProcessId=7", { name: "lsp" }],
    [
      "load Warehouse/A --item Warehouse/B Lakehouse/C",
      { request: { items: ["Warehouse/A", "Warehouse/B", "Lakehouse/C"] } },
    ],
    ["load --stale --as-of 2026-01-02T03:00+01:00", { request: { asOf: { instant: "2026-01-02 02:00:00.000000" } } }],
    ["load --start-cursor -5", { request: { startCursor: "-5" } }],
    ["load --resume", { resume: {}, progress: "auto" }],
    ["load --resume 1f --progress never", { resume: { run: "1f" }, progress: "never" }],
    ["load --progress Warehouse/A", { progress: "always", request: { items: ["Warehouse/A"] } }],
    ["load --plan night --as-of 1h", { plan: "night" }],
  ])("'%s' is understood", (line, command) => {
    expect(parse(line)).toMatchObject({ command, problems: [] });
  });

  it.each([
    ["lod", "usage", "lod", "load"],
    ["load --desc", "usage", "--desc", "--descendants"],
    ["load --nme A.B", "usage", "--nme", "--name"],
    ["load --nme=A.B", "usage", "--nme=A.B", "--name=A.B"],
    ["load —stale", "usage", "—stale", "--stale"],
    ["load --stale=no", "usage", "--stale=no", "--stale"],
    ["load --name --stale", "usage", "--name", undefined],
    ["load --events json", "usage", "json", "jsonl"],
    ["--stale build", "usage", "--stale", undefined],
    ["history a b", "usage", "b", undefined],
    ["query select", "usage", "query", undefined],
    ["load --stale --reload", "argument", "--reload", undefined],
    ["load --as-of 1h", "argument", "--as-of", undefined],
    ["load --stale --as-of 2026-01-02", "argument", "2026-01-02", "2026-01-02T00:00Z"],
    ["load --stale --as-of=2026-01-02T03:00", "argument", "--as-of=2026-01-02T03:00", "--as-of=2026-01-02T03:00Z"],
    ["load --stale --as-of soon", "argument", "soon", undefined],
    ["load --name A --name *.B", "argument", "*.B", ".*[.]B"],
    ["load Warehouse/A=B", "argument", "Warehouse/A=B", "Warehouse/A"],
    ["load --concurrency 0", "argument", "0", undefined],
    ["load --estate=", "argument", "--estate=", undefined],
    ["load --estate a --estate b", "argument", "b", undefined],
    ["load --fault-tolerant --fail-fast", "argument", "--fail-fast", undefined],
    ["load --abort-on A", "argument", "--abort-on", undefined],
    ["load --resume --reload", "argument", "--reload", undefined],
  ])("'%s' has one %s problem, at %s", (line, code, word, suggestion) => {
    const found = parse(line).problems.map((each) => [
      each.code,
      line.slice(each.span.start, each.span.end),
      each.suggestion,
    ]);
    expect(found).toEqual([[code, word, suggestion]]);
  });

  it("gives what was understood of a half-typed load", () => {
    expect(parse("load Warehouse/Ops --descendants --name").command.request).toMatchObject({
      items: ["Warehouse/Ops"],
      descendants: true,
    });
  });

  it("takes SQL that opens with a comment for an operand", () => {
    const { command } = parseCommand(wordsOfArguments(["query", "--item", "Warehouse/A", "--all\nselect 1"]));
    expect(command.sql).toBe("--all\nselect 1");
  });

  it("makes paths absolute", () => {
    expect(parse("load --project p", "/here").command.choice.project).toBe(resolve("/here", "p"));
  });

  it("knows where each word of its request stands", () => {
    const { command } = parse("load --name A --name B");
    expect(argumentOf(command, { field: "names", index: 1 }).span).toEqual({ start: 21, end: 22 });
  });

  it("never fails to parse, and points only at its own words", () => {
    const word = fc.oneof(fc.constantFrom(...FLAGS, ...COMMAND_NAMES, "--", "constructor"), fc.string());
    fc.assert(
      fc.property(fc.array(word), (argv) => {
        const words = wordsOfArguments(argv);
        for (const { span } of parseCommand(words).problems)
          expect(words.map((each) => each.span)).toContainEqual(span);
      }),
      { numRuns: 500 },
    );
  });

  it("written from a request parses back to it", () => {
    const text = fc.string({ minLength: 1 });
    const microseconds = fc.oneof(
      fc.nat(),
      fc.nat(99).map((hours) => hours * 36e8),
    );
    const asOf = fc.oneof(
      fc.record({ ageMicroseconds: microseconds }),
      fc.record({ instant: fc.nat().map(instantFromMicroseconds) }),
    );
    const patterns = fc.array(text.map(escapeName));
    const flags = {
      items: fc.array(fc.stringMatching(/^[-\w /]+$/)),
      names: patterns,
      ancestors: fc.boolean(),
      concurrency: fc.integer({ min: 1, max: 99 }),
      step: text,
      startCursor: text,
    };
    const modes = fc.oneof(
      fc.record({ stale: fc.constant(true), asOf }),
      fc.record({ policy: fc.constant("continue_on_error"), abortOn: patterns }),
      fc.record({ follow: fc.constant(true), maxDurationMicroseconds: microseconds }),
      fc.constant({ reload: true, policy: "fault_tolerant" }),
    );
    fc.assert(
      fc.property(fc.record(flags, { requiredKeys: [] }), modes, (some, mode) => {
        const request = { ...EVERYTHING, ...some, ...mode };
        const { command, problems } = parseCommand(wordsOfArguments(loadArguments(request)));
        expect([command.request, problems]).toEqual([request, []]);
      }),
    );
  });
});
