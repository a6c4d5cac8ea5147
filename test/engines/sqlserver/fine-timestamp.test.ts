// A source's value on its way to a `datetime2(7)` column. The server is sent this text.
import { DuckDBInstance } from "@duckdb/node-api";
import { expect, it } from "vitest";
import { DUCKDB } from "../../../server/src/engines/duckdb/dialect";
import { scratchTypeOf } from "../../../server/src/engines/sqlserver/types";
import { converted } from "../../../server/src/load/conform";

it("keeps every year and digit of a datetime2(7), and rounds nothing", async () => {
  const connection = await (await DuckDBInstance.create()).connect();
  const cases = [
    ["9999-12-31 23:59:59.9999999", "VARCHAR", "9999-12-31 23:59:59.9999999"],
    ["0001-01-01", "VARCHAR", "0001-01-01 00:00:00.0000000"],
    ["2027-01-02T03:04:05.123456700+02:00", "VARCHAR", "2027-01-02 01:04:05.1234567"],
    ["9999-12-31", "DATE", "9999-12-31 00:00:00.0000000"],
    ["2027-01-02 03:04:05.1234567", "TIMESTAMP_NS", "2027-01-02 03:04:05.1234567"],
    ["2027-01-02 03:04:05.12345678", "VARCHAR"],
    ["2027-01-02 03:04:05.123456701", "TIMESTAMP_NS"],
    ["10000-01-01", "DATE"],
    ["infinity", "TIMESTAMP"],
    ["01/02/2027", "VARCHAR"],
  ];
  for (const [given, type, expected = "misfit"] of cases) {
    const { value, misfit } = converted(
      DUCKDB,
      { name: "v", type },
      { name: "v", type: scratchTypeOf("datetime2(7)") },
    );
    const query = `select if(${misfit}, 'misfit', ${value}) from (select cast('${given}' as ${type}) as v)`;
    expect.soft((await connection.runAndReadAll(query)).getRows(), given).toEqual([[expected]]);
  }
  connection.closeSync();
});
