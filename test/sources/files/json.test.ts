import fc from "fast-check";
import { expect, it } from "vitest";
import { openReader, read } from "./read";

it.each([
  ["an array", "a.json", '[{"id": 1, "name": "Zoë"}, {"name": null, "id": 2}]'],
  [
    "an indented array with a mark",
    "a.json",
    '\uFEFF[\r\n {\r\n  "id": 1,\r\n  "name": "Zo\\u00eb"\r\n },\r\n {"id": 2}\r\n]\r\n',
  ],
  ["an array with a last comma", "a.json", '[{"id": 1, "name": "Zoë"}, {"id": 2},]'],
  ["lines", "a.jsonl", '\uFEFF{"id": 1, "name": "Zoë"}\r\n\r\n{"id": 2}'],
  ["lines under the other extension", "a.json", '{"id": 1, "name": "Zoë"}\n{"id": 2}\n'],
])("reads %s", async (_, name, content) => {
  expect(await read({ [name]: content })).toEqual([
    ["id", "name"],
    ["1", "Zoë"],
    ["2", null],
  ]);
});

it("keeps every digit of a number, however deep it is", async () => {
  const record =
    '{"a": 12345678901234567.89, "b": 9007199254740993, "c": 1.10, "d": {"e": [0.10000000000000000001, "2.0"]}, "f": ":5.0"}';
  expect((await read({ "a.jsonl": record }))[1]).toEqual([
    "12345678901234567.89",
    "9007199254740993",
    "1.10",
    '{"e":[0.10000000000000000001,"2.0"]}',
    ":5.0",
  ]);
});

it("finds a key that only the last record has", async () => {
  const rows = await read({ "a.jsonl": `${'{"a": 1}\n'.repeat(30_000)}{"a": 2, "b": 3}\n` });
  expect([rows[0], rows.at(-1)]).toEqual([
    ["a", "b"],
    ["2", "3"],
  ]);
});

it.each([
  ["an array cut after a comma", '[{"a": 1},\n{"a": 2},', /^a.json:2: The array never ends/],
  ["a record cut short", '{"a": 1}\n{"a": {"b": 2}', /^a.json:2: This record never ends/],
  ["a broken record", '{"a": 1}\n{"a" 2}\n{"a": 3}', /^a.json:2: This record is not valid JSON/],
  ["a value that is no object", '[{"a": 1},\n 7]', /^a.json:2: "7" cannot stand between records/],
  ["half an emoji", '{"a": "\\ud83d\\ude00"}\n{"a": "\\ud83d"}', /^a.json:2: .*half of a character/],
  ["a comment", '// flights\n[{"a": 1}]', /^a.json:1: "\/" cannot stand/],
  ["a repeated key", '[{"a": 1, "A": 2}]', /^a.json: A record has the key "A" twice/],
  ["a Windows encoding", Buffer.from('[{"a": "\xe9"}]', "latin1"), /`encoding`/],
  ["nothing", "", /^a.json: The file is empty/],
])("names the place of %s", async (_, content, problem) => {
  expect(await read({ "a.json": content })).toMatch(problem);
});

it("reads any keys and strings as they are, beside a fraction", async () => {
  const reader = await openReader();
  const text = fc.string({ unit: fc.constantFrom(..."a0-.e:,\"'\\/~*$[]{}\n"), maxLength: 6 });
  const key = text.filter((each) => each !== "" && each === each.trim());
  await fc.assert(
    fc.asyncProperty(
      fc.uniqueArray(fc.tuple(key, text), { selector: ([name]) => name }),
      fc.boolean(),
      async (pairs, lastComma) => {
        const members = pairs.map((pair) => `${pair.map((each) => JSON.stringify(each)).join(":")},`);
        expect(await reader.read({ "a.json": `[{${members.join("")}"n":1.50}${lastComma ? "," : ""}]` })).toEqual([
          [...pairs.map(([name]) => name), "n"],
          [...pairs.map(([, value]) => value), "1.50"],
        ]);
      },
    ),
    { numRuns: 60 },
  );
});

it("gives any number back as it was written", async () => {
  const digits = fc
    .stringMatching(/^-?(0|[1-9]\d{0,20})(\.0{0,5}\d{1,12})?([eE][+-]?\d)?$/)
    .filter((each) => each !== "-0");
  const numbers = fc.sample(digits, 3000);
  const rows = await read({ "a.jsonl": numbers.map((number) => `{"n": ${number}}`).join("\n") });
  expect(rows.slice(1).flat()).toEqual(numbers);
});
