import { expect, it } from "vitest";
import { FileReading } from "../../../server/src/common/file-reading";
import { parseYaml } from "../../../server/src/project/yaml/parse";

it("keeps every scalar as the text that was written", () => {
  const list = parseYaml("[no, 007, 1e3, null, 2025-01-01, 1:30]");
  expect(list.items.map(({ text }) => text)).toEqual(["no", "007", "1e3", "null", "2025-01-01", "1:30"]);
});

it("follows anchors", () => {
  const [first, second] = parseYaml("a: &x [1]\nb: *x").entries;
  expect(second.value).toEqual(first.value);
});

it.each([
  ["a: b: c", "invalid_yaml", /put it in quotes/],
  ["a: *.csv", "invalid_yaml", /put it in quotes/],
  ["a: !!omap [b: c]", "invalid_yaml", /put it in quotes/],
  ["a: !!pairs [b: c]", "invalid_yaml", /put it in quotes/],
  ["a: !secret", "invalid_yaml", /put it in quotes/],
  ['a: "C:\\data"', "invalid_yaml", /single quotes/],
  ["a:\n\tb: c", "invalid_yaml", /Indent with spaces/],
  ["a:\u00a0b\nc: d", "invalid_yaml", /no-break space/],
  ["a: { b: ${B} }", "invalid_yaml", /without quotes/],
  ["a: 1\n---\nb: 2", "invalid_yaml", /second YAML document/],
  ["[".repeat(900_000), "limit_exceeded", /nested more than 32/],
  ["a: b\n".repeat(300_000), "limit_exceeded", /longer than 1,000,000/],
])("says why YAML is refused (%#)", (text, code, reason) => {
  const file = new FileReading("a.yml", text);
  file.attempt(() => parseYaml(text));
  expect(file.problems.map((problem) => problem.code)).toEqual([code]);
  expect(`${file.problems[0].message} ${file.problems[0].help}`).toMatch(reason);
});
