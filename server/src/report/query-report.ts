// A query's rows, printed as they arrive so that memory stays flat.
import { counted } from "../common/wording";
import type { QueryResult } from "../ports/session";
import { lines, printable, widthOf } from "./text";

export async function* queryJson({ columns, rows }: QueryResult): AsyncGenerator<string> {
  const keys = columns.map(({ name }) => `${JSON.stringify(name)}:`);
  let opening = "[";
  for await (const chunk of rows) {
    if (chunk.length === 0) continue;
    const objects = chunk.map(
      (row) => `\n{${row.map((value, at) => keys[at] + JSON.stringify(value ?? null)).join(",")}}`,
    );
    yield opening + objects.join(",");
    opening = ",";
  }
  yield opening === "[" ? "[]\n" : "\n]\n";
}

function cellText(value: unknown): string {
  if (value === null || value === undefined) return "NULL";
  return printable(typeof value === "string" ? value : JSON.stringify(value)).replaceAll("\n", "\\n");
}

/** The first rows set the widths. A longer value is never cut. */
export async function* queryText({ columns, rows }: QueryResult): AsyncGenerator<string> {
  const names = columns.map(({ name }) => cellText(name));
  let widths: number[] | undefined;
  let count = 0;
  const line = (cells: readonly string[]): string => cells.map((cell, at) => cell.padEnd(widths?.[at] ?? 0)).join("  ");
  for await (const chunk of rows) {
    const cells = chunk.map((row) => row.map(cellText));
    if (!widths) {
      widths = names.map((name, at) => widthOf([name, ...cells.map((row) => row[at] ?? "")]));
      yield lines([line(names), line(widths.map((width) => "-".repeat(width)))]);
    }
    count += cells.length;
    yield lines(cells.map(line));
  }
  yield lines([...(widths ? [] : [line(names)]), "", counted(count, "row")]);
}
