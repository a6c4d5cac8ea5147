import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { findLoadCommands } from "../../server/src/command/embedded";

/** Each command as the source text of its words, with `?` for a variable, then its problems. */
const found = (host, text) =>
  findLoadCommands(text, host).map(({ words, problems }) =>
    [
      ...words.map(({ span, variable }) => (variable ? "?" : text.slice(span.start, span.end))),
      ...problems.map(({ message }) => `<${message}>`),
    ].join(" "),
  );

const names = (host, text) => findLoadCommands(text, host).flatMap(({ command }) => command.request.names);

describe("in a shell script", () => {
  it.each([
    ["cd x && A=1 npx -y heddle load --stale >log 2>&1 || exit 1", ["load --stale"]],
    ["if ./bin/weaver load \\\n --stale; then :; fi", ["load --stale"]],
    [`out="$(heddle load --json | jq .)"`, ["load --json"]],
    [`heddle load "$ITEM" --as-of $(date -Is) \${MORE} --concurrency=$N`, ["load ? --as-of ? ? ?"]],
    [`heddle load --name "A$" --name '$B'`, [`load --name "A$" --name '$B'`]],
    ["heddle load $FLAG 4 Warehouse/{A,B}", ["load ? 4 ?"]],
    ["echo heddle load --x\n# heddle load --y\necho 'a\nheddle load --z'", []],
    ["cat <<'END'\nit's\nheddle load --x\nEND\nheddle load", ["load"]],
    ["heddle load --name 'A\nheddle load", ["load --name 'A <This quote is never closed.>", "load"]],
  ])("%j", (text, commands) => {
    expect(found("shell", text)).toEqual(commands);
  });
});

describe("in workflow.yml", () => {
  const workflow = (line) => `workflows:\n  morning:\n    - weaver build .\n    - ${line}\nother: [load --x]\n`;

  it("a backslash and a dollar in quotes are ordinary", () => {
    expect(names("workflow", workflow(String.raw`load --name Ops\.A --name "B$"`))).toEqual([String.raw`Ops\.A`, "B$"]);
  });

  it("an operator outside quotes is refused", () => {
    expect(found("workflow", workflow("weaver load --name A|B"))).toEqual([
      "load --name A|B <A workflow cannot hold a bare |.>",
    ]);
  });
});

describe("in CI YAML", () => {
  it.each([
    ["- run: heddle load --stale # note", ["load --stale"]],
    ["- name: heddle load the night's data", []],
    ["- run: |\n    echo a\n    heddle load \\\n      --stale\n", ["load --stale"]],
    ["- run: >-\n    heddle load\n    --stale\n", ["load --stale"]],
    [
      `script: ['heddle load --name ''A''', "heddle load --name \\"\\u00e9\\""]`,
      ["load --name ''A''", 'load --name \\"\\u00e9\\"'],
    ],
    [
      "- run: heddle load --name '${{ inputs.a || 'b' }}' --as-of '$(when)' --stale",
      ["load --name ? --as-of ? --stale"],
    ],
    ["- shell: pwsh\n  run: |\n    heddle load `\n      --name $env:N\n", ["load --name ?"]],
  ])("%j", (text, commands) => {
    expect(found("ci", text)).toEqual(commands);
  });
});

describe("in Markdown", () => {
  it.each([
    ["Run heddle load --x.\n```python\nheddle load --y\n```", []],
    ["```console\n$ heddle load --stale\ndone\n```", ["load --stale"]],
    ["```\nheddle load [ITEM...] --name <pattern> --plan LABEL ...\n```", ["load ? --name ? --plan ? ?"]],
    ["1. Step\r\n   ~~~load\r\n   night: load --stale\r\n   ~~~\r\n", ["load --stale"]],
    ["````md\n```sh\nheddle load --x\n```\n````", []],
  ])("%j", (text, commands) => {
    expect(found("markdown", text)).toEqual(commands);
  });
});

describe("in every host", () => {
  const PLACES = [
    ["load", "load --name @"],
    ["shell", "heddle load --name @"],
    ["powershell", "heddle load --name @"],
    ["workflow", "workflows:\n  a:\n    - load --name @\n"],
    ["workflow", "workflows:\n  a: [load --name @]\n"],
    ["workflow", "workflows:\n  a:\n    - 'load --name @'\n"],
    ["ci", 'run: "heddle load --name @"'],
    ["ci", "pwsh: |\n  heddle load --name @\n"],
    ["markdown", "```sh\nheddle load --name @\n```"],
  ];

  it("a word that is quoted for its place reads back as itself", () => {
    const word = fc.string({ minLength: 1, unit: fc.constantFrom(..."'\"\\ $`#:[].|,aé😀") });
    fc.assert(
      fc.property(fc.constantFrom(...PLACES), word, ([host, template], text) => {
        const quoted = findLoadCommands(template.replace("@", "x"), host)[0].quote(text);
        fc.pre(quoted !== undefined);
        const file = template.replace("@", () => quoted);
        const [{ words }] = findLoadCommands(file, host);
        expect(words.map((each) => each.text)).toEqual(["load", "--name", text]);
        expect(file.slice(words[2].span.start, words[2].span.end)).toBe(quoted);
      }),
      { numRuns: Number(process.env.HEDDLE_TEST_RUNS ?? 500) },
    );
  });

  it("any text is read, with spans that lie within it", () => {
    const unit = fc.constantFrom(
      ..."'\"\\ $`#:[]{}()<>|&\n\r-a😀",
      "$(",
      "<<",
      "heddle load ",
      "--name ",
      "```",
      "\n  ",
    );
    fc.assert(
      fc.property(fc.constantFrom(...PLACES), fc.string({ unit, maxLength: 30 }), ([host, template], noise) => {
        const text = template.replace("@", () => noise);
        const spans = findLoadCommands(text, host).flatMap((each) => [each, ...each.words, ...each.problems]);
        expect(
          spans.filter(({ span }) => !(0 <= span.start && span.start <= span.end && span.end <= text.length)),
        ).toEqual([]);
      }),
      { numRuns: Number(process.env.HEDDLE_TEST_RUNS ?? 1000) },
    );
  });

  it("deep nesting is no trouble", () => {
    expect(found("shell", `heddle load ${"$(".repeat(100_000)}`)).toEqual(["load ?"]);
  });
});
