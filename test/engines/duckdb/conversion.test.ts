import { type DuckDBConnection, DuckDBInstance } from "@duckdb/node-api";
import { beforeAll, expect, it } from "vitest";
import { DUCKDB } from "../../../server/src/engines/duckdb/dialect";
import { converted } from "../../../server/src/load/conform";

const MISFIT = Symbol("misfit");

let connection: DuckDBConnection;
beforeAll(async () => {
  connection = await (await DuckDBInstance.create()).connect();
  await connection.run("set TimeZone = 'UTC'");
});

const CASES = {
  "VARCHAR to INTEGER": {
    12: "12",
    " +12 ": "12",
    "12.0": "12",
    2.6: MISFIT,
    "007": MISFIT,
    "0E8": MISFIT,
    "0x1F": MISFIT,
    "1_000": MISFIT,
    3000000000: MISFIT,
    "": MISFIT,
  },
  "VARCHAR to DECIMAL(6,2)": {
    1.5: "1.50",
    "1.500": "1.50",
    ".5": "0.50",
    "1e-2": "0.01",
    1.005: MISFIT,
    0.001: MISFIT,
    "01.5": MISFIT,
    10000: MISFIT,
  },
  "VARCHAR to DOUBLE": {
    0.1: "0.1",
    "0.10000000000000001": "0.1",
    "1E3": "1000.0",
    "-Infinity": "-inf",
    "9007199254740993": MISFIT,
    "12345678901234567.89": MISFIT,
    "1e999": MISFIT,
    "1e-999": MISFIT,
    "0E8": MISFIT,
    "007": MISFIT,
  },
  "VARCHAR to DATE": {
    "2026/1/2": "2026-01-02",
    "2026-01-02T00:00:00Z": "2026-01-02",
    "2026-01-02 10:00": MISFIT,
    "2026-01-02 00:00:00.5": MISFIT,
    "01/02/03": MISFIT,
  },
  "VARCHAR to TIMESTAMP": {
    "2026-03-01T10:00:00+02:00": "2026-03-01 08:00:00",
    "2026-03-01T10:00:00.1234560Z": "2026-03-01 10:00:00.123456",
    "2026-03-01": "2026-03-01 00:00:00",
    "2026-03-01 10:00:00.1234567": MISFIT,
  },
  "VARCHAR to TIMESTAMP_NS": { "2026-03-01T10:00:00.1234567+02:00": "2026-03-01 08:00:00.1234567" },
  "VARCHAR to TIME": { "9:30": "09:30:00", "10:00:00+02": MISFIT, "2026-03-01 10:00:00": MISFIT },
  "VARCHAR to INTEGER[]": { "[1,2]": "[1, 2]", "[2.6]": MISFIT, "[1,007]": MISFIT },
  "VARCHAR to VARCHAR[]": { "[007,008, 009]": "[007, 008, 009]" },
  "JSON to BIGINT": { "9007199254740993": "9007199254740993", '"007"': MISFIT, null: null },
  "DOUBLE to DECIMAL(6,2)": { 0.1: "0.10", 0.333: MISFIT },
  "BIGINT to DOUBLE": { 42: "42.0", "9007199254740993": MISFIT },
  "TIMESTAMP to DATE": { "2026-03-01 00:00:00": "2026-03-01", "2026-03-01 10:00:00": MISFIT },
  "INTEGER to BOOLEAN": { 1: "true", 2: MISFIT },
};

it.each(Object.entries(CASES))("converts %s exactly or not at all", async (title, expected) => {
  const [from, to] = title.split(" to ");
  const { value, misfit = "false" } = converted(DUCKDB, { name: "v", type: from }, { name: "v", type: to });
  const found = {};
  for (const text of Object.keys(expected)) {
    const query = `select ${misfit}, cast(${value} as varchar) from (select cast(${DUCKDB.text(text)} as ${from}) as v)`;
    const [[isMisfit, result]] = (await connection.runAndReadAll(query)).getRows();
    found[text] = isMisfit ? MISFIT : result;
  }
  expect(found).toEqual(expected);
});
