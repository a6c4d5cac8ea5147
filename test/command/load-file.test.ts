import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readLoadFile } from "../../server/src/command/load-file";
import { commandLine } from "../../server/src/command/write";
import { describeNeeding, findProgram } from "../support/outside";

const read = (text) =>
  readLoadFile(text).map(({ label, words, problems }) => ({
    label: label?.text,
    words: words.map((word) => word.text),
    faults: problems.map(({ span }) => text.slice(span.start, span.end)),
  }));

const FILE = String.raw`# Catch up.
morning: load --stale # After the night.

delays: heddle load Warehouse/Ops --name 'Flight[.]Delay.*' \
          --descendants
weaver load --name "A\.$B#"(C|D)
`;

describe("a .load file", () => {
  it.each([
    ["as written", FILE],
    ["from Windows", `\uFEFF${FILE.replaceAll("\n", "\r\n")}`],
    ["with space at the ends of lines", FILE.replaceAll("\n", " \t\n")],
    ["with no-break spaces", FILE.replaceAll(" --", "\u00a0--")],
  ])("is read %s", (_, text) => {
    expect(read(text)).toEqual([
      { label: "morning", words: ["load", "--stale"], faults: [] },
      { label: "delays", words: ["load", "Warehouse/Ops", "--name", "Flight[.]Delay.*", "--descendants"], faults: [] },
      { label: undefined, words: ["load", "--name", String.raw`A\.$B#(C|D)`], faults: [] },
    ]);
  });

  it.each([
    [`load --name "Parcel[`, `"Parcel[`],
    ["load --name ‘A’", "‘A’"],
    ["night: laod", "laod"],
    ["night:", "night:"],
    ["a/b: load", "a/b"],
    ["night: load --reload\n  --name A", "--name"],
    ["night: load \\\n  # Only this.\n  Warehouse/Ops", "Warehouse/Ops"],
    ["night: load --plan day", "--plan"],
  ])("marks %j at %s, and reads on", (line, fault) => {
    expect(read(`${line}\nload --stale`).map(({ faults }) => faults)).toEqual([[fault], []]);
  });
});

describeNeeding({ sh: findProgram("sh") }, "beside a real shell", () => {
  it("a written command line splits into the same words", () => {
    const unit = fc.constantFrom(..."'\"\\ $`#*;-=aé😀!~{,}");
    const words = ["load", "--name=a b", ...fc.sample(fc.string({ unit }), 500)];
    const line = commandLine(words);
    expect(read(line)[0].words).toEqual(words);
    expect(execFileSync("sh", ["-c", `printf '%s\\n' ${line}`], { encoding: "utf8" })).toBe(`${words.join("\n")}\n`);
  });
});
