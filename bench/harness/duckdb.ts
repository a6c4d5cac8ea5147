import { DuckDBInstance } from "@duckdb/node-api";

/** Runs statements on a DuckDB file, and gives the last one's first value as text. It makes inputs and checks results. */
export async function duckdbValue(file: string, sql: string): Promise<string> {
  const instance = await DuckDBInstance.create(file, { autoinstall_known_extensions: "false" });
  const connection = await instance.connect();
  try {
    return String((await connection.runAndReadAll(sql)).getRows()[0]?.[0]);
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}

/** A time counts only if the tool did the work. */
export function checkWork(who: string, actual: unknown, expected: unknown): void {
  if (String(actual) === String(expected)) return;
  throw new Error(
    `${who} did not do the work: got ${String(actual).slice(0, 200)}, not ${String(expected).slice(0, 200)}.`,
  );
}
