import type { Grid } from "./messages";

/** Reads what `query --json` prints. It gives a value that a double cannot hold as a string, so no digit is lost. */
export function gridOf(json: string): Grid {
  const records: Record<string, unknown>[] = JSON.parse(json);
  // An object lists a key such as `2024` first, wherever it stood.
  const place = (column: string): number => json.indexOf(`${JSON.stringify(column)}:`);
  const columns = Object.keys(records[0] ?? {}).sort((left, right) => place(left) - place(right));
  return { columns, rows: records.map((record) => columns.map((column) => cellText(record[column]))) };
}

function cellText(value: unknown): string | null {
  return value === null || typeof value === "string" ? value : JSON.stringify(value);
}
