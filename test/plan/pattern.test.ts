import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { compilePattern, escapeName, globAsPattern, matchNames } from "../../server/src/plan/pattern";
import { describeNeeding, findProgram } from "../support/outside";

function matching(text, names) {
  const { pattern, problem } = compilePattern(text);
  if (problem) throw new Error(problem.message);
  const matches = matchNames(pattern, names);
  return matches === "timeout" ? matches : matches.map((at) => names[at]);
}

describe("a pattern", () => {
  it.each([
    ["raw[.]airport", ["Raw.Airport"], ["Raw.Airports", "XRaw.Airport", "RawXAirport"]],
    [" A|B ", ["a", "b"], ["ab"]],
    [String.raw`\ARaw\..*\Z`, ["Raw.X"], ["ARaw.XZ"]],
    ["a{,2}b", ["b", "aab"], ["aaab", "a{,2}b"]],
    [String.raw`\w+`, ["Café", "表"], ["a b"]],
    [String.raw`a\-b`, ["a-b"], ["ab"]],
    [String.raw`(?i)(?P<s>\w+)[.](?P=s)`, ["Gate.gate"], ["Gate.Way"]],
    ["(?!Tmp[.]).*", ["Raw.X"], ["tmp.X"]],
    ["iller", ["İller"], ["aller"]],
  ])("%s has Python's meaning", (text, matches, others) => {
    expect(matching(text, [...matches, ...others])).toEqual(matches);
  });

  it.each([
    ["  ", 0, "empty"],
    [" Parcel[", 7, "never closed"],
    ["a(b", 1, "never closed"],
    ["a)", 1, "closes nothing"],
    ["a**", 2, "nothing to repeat"],
    ["a*+", 1, "possessive"],
    ["a(?>b)", 1, "not supported"],
    [String.raw`a\q`, 1, "escape"],
    ["[z-a]", 1, "not a range"],
    [String.raw`(a)?\1`, 4, "back-reference"],
    ["(".repeat(200), 100, "deep"],
  ])("%s is refused at %i", (text, offset, reason) => {
    expect(compilePattern(text).problem).toMatchObject({ offset, message: expect.stringContaining(reason) });
  });

  it("that runs away is stopped", () => {
    expect(matching("(a+)+$", ["b", `${"a".repeat(60)}b`])).toBe("timeout");
  });

  it("that is a glob comes with its rewriting", () => {
    expect(compilePattern("*.Air?").problem.suggestion).toBe(".*[.]Air.");
    expect(globAsPattern("Raw[.][!A]ir port*")).toBe("Raw[.][^A]ir port.*");
  });

  it("made from a name matches that name and no longer one", () => {
    const names = fc.oneof(fc.string({ minLength: 1 }), fc.string({ minLength: 1, unit: "binary" }));
    fc.assert(
      fc.property(names, (name) => {
        expect(matching(escapeName(name), [name, `${name}x`])).toEqual([name]);
      }),
    );
  });
});

const PYTHON_MATCHES = `
import json, re, sys, warnings
warnings.simplefilter("ignore")
patterns, names = json.load(sys.stdin.buffer)
def matches(pattern):
    try:
        compiled = re.compile(pattern.strip(), re.IGNORECASE)
    except re.error:
        return None
    return [at for at, name in enumerate(names) if compiled.fullmatch(name)]
print(json.dumps([matches(pattern) for pattern in patterns]))
`;

const python = findProgram("python3");

describeNeeding({ python3: python }, "beside Python's re", () => {
  it("matches the same names, and refuses only what Python refuses or what it says is unsupported", () => {
    const letters = [..."abAB_1.- éÉiİıſs٣😀]{\n"];
    const syntax = String.raw`. . * * + ? | ( ) [ ] [^ - ^ $ { } {2} {,2} {1,} {,} {} (?: (?= (?! (?<= (?<! (?P<n> (?P=n)
      (?i) \1 \w \W \d \D \s \S \b \B \A \Z \. \- \n \x61 \u00e9 \141 \0 \e a-z (a) (a|b) [ab] [^\W] [\d.] (?<=a)`;
    const joined = (parts, maxLength) =>
      fc.array(fc.constantFrom(...parts), { minLength: 1, maxLength }).map((chosen) => chosen.join(""));
    const patterns = fc
      .sample(joined([...letters, ...syntax.split(/\s+/)], 5), Number(process.env.HEDDLE_TEST_RUNS ?? 1500))
      .filter((text) => text.trim() !== "");
    const names = [...letters, "aa", "ab", "aaa", ...fc.sample(joined(letters, 3), 300)];
    const input = JSON.stringify([patterns, names]);
    const expected = JSON.parse(execFileSync(python, ["-c", PYTHON_MATCHES], { input, maxBuffer: 1e9 }).toString());

    patterns.forEach((text, at) => {
      const { pattern, problem } = compilePattern(text);
      if (problem && /supported|back-reference|look-behind/.test(problem.message)) return;
      expect(pattern ? matchNames(pattern, names) : null, text).toEqual(expected[at]);
    });
    expect(expected.filter((matches) => matches?.length > 0).length).toBeGreaterThan(patterns.length / 10);
  });
});
