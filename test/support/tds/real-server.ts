// The real T-SQL server that HEDDLE_TEST_SQLSERVER names, as sqlserver://user:password@host:port.
import { randomBytes } from "node:crypto";
import { describe, onTestFinished, vi } from "vitest";
import { stringify } from "yaml";
import { TdsConnection } from "../../../server/src/network/tds/connection";
import type { TdsLogin } from "../../../server/src/network/tds/login";

const url = process.env.HEDDLE_TEST_SQLSERVER ? new URL(process.env.HEDDLE_TEST_SQLSERVER) : undefined;

export const realServer = {
  server: url?.host ?? "",
  user: decodeURIComponent(url?.username ?? ""),
  password: decodeURIComponent(url?.password ?? ""),
};

/** No registry has such a server, so these suites alone may skip in CI. */
export const describeOnSqlServer = describe.skipIf(!url);

export function loginTo(database: string): TdsLogin {
  const { server, ...account } = realServer;
  return { server, database, credentials: { kind: "sql", ...account }, trustServerCertificate: true };
}

/** Runs each batch in turn on a connection of their own, and gives the rows of the last. */
export async function runOn(database: string, ...batches: string[]) {
  const connection = await TdsConnection.open(loginTo(database));
  try {
    const results = [];
    for (const batch of batches) results.push(await connection.last(batch));
    return results[batches.length - 1].rows;
  } finally {
    connection.close();
  }
}

/** An empty database until the current test ends. */
export async function scratchDatabase() {
  const name = `heddle_${randomBytes(4).toString("hex")}`;
  await runOn("master", `create database ${name}`);
  onTestFinished(async () => {
    // The server takes a moment to notice that the last connection has closed.
    await vi.waitFor(() => runOn("master", `drop database ${name}`), { timeout: 30_000, interval: 200 });
  });
  return name;
}

/** `heddle.yml` for a new estate, with a database for its catalogue and one for each Warehouse. */
export async function sqlServerEstate(...items: string[]) {
  const targets: Record<string, string> = {};
  for (const item of items) targets[`Warehouse/${item}`] = await scratchDatabase();
  const catalogue = await scratchDatabase();
  const estate = { engine: "sqlserver", ...realServer, "trust server certificate": true, catalogue, targets };
  return { catalogue, targets: Object.values(targets), configuration: stringify({ estates: { server: estate } }) };
}
