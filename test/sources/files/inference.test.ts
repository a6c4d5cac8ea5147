import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { openReader } from "./read";

const TYPES: [values: string[], type: string][] = [
  [["1", "-20", "", " 3 "], "BIGINT"],
  [["9007199254740993"], "BIGINT"],
  [["9223372036854775808"], "DECIMAL(38,0)"],
  [["3", "2.6", "-.25"], "DECIMAL(18,2)"],
  [["12345678901234567.89"], "DECIMAL(38,2)"],
  [["1.5e-07", "2", "1e+21", "0.30000000000000004"], "DOUBLE"],
  [["1.5e-07", "9007199254740993"], "VARCHAR"],
  [["1.5e400"], "VARCHAR"],
  [["1".repeat(39)], "VARCHAR"],
  [["12", "007"], "VARCHAR"],
  [["12", "0E8"], "VARCHAR"],
  [["12", "1e3"], "VARCHAR"],
  [["12", "1_000"], "VARCHAR"],
  [["12", "0x1F"], "VARCHAR"],
  [["+4722334455"], "VARCHAR"],
  [["12", "NA"], "VARCHAR"],
  [["1,5"], "VARCHAR"],
  [[""], "VARCHAR"],
  [["true", "FALSE"], "BOOLEAN"],
  [["true", "1"], "VARCHAR"],
  [["2024-02-29", "2024/03/01"], "DATE"],
  [["2024-02-29", "2023-02-29"], "VARCHAR"],
  [["01/02/2024"], "VARCHAR"],
  [["2024-01-01", "2024-01-01T10:00:00.123456", "2001/01/01 06:55"], "TIMESTAMP"],
  [["2024-01-01 10:00:00.1234567"], "TIMESTAMP_NS"],
  [["2024-01-01T10:00:00+02:00", "2024-01-01T09:00:00Z"], "TIMESTAMP WITH TIME ZONE"],
  [["2024-01-01T10:00:00+02:00", "2024-01-01T09:00:00"], "VARCHAR"],
];

it("makes a column numeric or temporal only if no value would lose anything", async () => {
  const lines = [0, 1, 2, 3].map((row) => TYPES.map(([values]) => values[row] ?? "").join("\t"));
  const text = [TYPES.map((_, at) => `c${at}`).join("\t"), ...lines].join("\n");
  const columns = await (await openReader()).using({ "a.tsv": text }, {}, (reading) => reading.infer());
  expect(columns.map(({ type }, at) => [TYPES[at]?.[0], type])).toEqual(TYPES);
});

it("keeps a JSON string of digits as text", async () => {
  const files = { "a.json": '[{"zip": "12345", "n": 12345, "on": "2024-01-01", "ok": true}]' };
  const columns = await (await openReader()).using(files, {}, (reading) => reading.infer());
  expect(columns.map(({ type }) => type)).toEqual(["VARCHAR", "BIGINT", "DATE", "BOOLEAN"]);
});

it("keeps Parquet's types, and loses no digit where files disagree on one", async () => {
  const { scratch, using, read } = await openReader();
  const parquet = async (query: string) => {
    const path = `${scratch.directory()}/made.parquet`;
    await scratch.run(`copy (${query}) to '${path}'`);
    return readFileSync(path);
  };
  const files = {
    "a.parquet": await parquet("select 0.5::double as n, '2024-01-01' as code, 7::smallint as file_index"),
    "b.parquet": await parquet("select 8::smallint as file_index, 9007199254740993 as n, '2024-01-02' as code"),
  };
  const columns = await using(files, {}, (reading) => reading.infer());
  expect(columns.map(({ type }) => type)).toEqual(["DECIMAL(38,1)", "VARCHAR", "SMALLINT"]);
  expect((await read(files)).slice(1)).toEqual([
    ["0.5", "2024-01-01", "7"],
    ["9007199254740993", "2024-01-02", "8"],
  ]);
  expect(await read({ "a.parquet": files["a.parquet"].subarray(0, 100) })).toMatch(
    /^a.parquet: .*cannot be read as Parquet/,
  );
});
