// A spreadsheet's totals row has the shape of data, and would double every sum made from the table.
import { HeddleError } from "../../common/problem";
import type { FileFormat } from "../../estate/source";
import type { CsvLayout } from "./csv-layout";
import { type CsvRecord, RecordSplitter } from "./csv-records";
import type { FoundFile } from "./listing";
import { tailOf } from "./text";

export class TotalsBelowRows extends HeddleError {
  constructor(file: FoundFile, line: number) {
    super({
      code: "malformed_file",
      message: "This row looks like the total of the rows above it.",
      help: "Set `skip last: totals` under Source to leave it out, or `skip last: 0` if it is data.",
      place: { file: file.name, line },
    });
  }
}

const TOTAL_LABEL = /^(grand |overall )?(total|sum|gesamt|totaal|somme|i ?alt)/i;

/** A sum of rounded figures may be this far from the rounded sum, as a share of it. */
const TOLERANCE = 1e-4;

/** The line of the last row, if it is labelled as a total or not at all, and its numbers add up the rows above it. */
export async function totalsLine(
  file: FoundFile,
  layout: CsvLayout,
  format: FileFormat,
  rows: () => AsyncIterable<readonly CsvRecord[]>,
): Promise<number | undefined> {
  const mark = format.decimalMark ?? (layout.delimiter === ";" ? "," : ".");
  // Only a verdict comes of these numbers, so a double will do.
  const numberIn = (cell: string | null): number | undefined => {
    if (!cell || !/^\P{L}*\d\P{L}*$/u.test(cell)) return undefined;
    return Number(cell.replace(mark === "," ? /[^\d,-]/g : /[^\d.-]/g, "").replace(",", ".")) || undefined;
  };
  const cells = lastCells(file, layout, format).map((cell) => cell?.trim() ?? "");
  const totals = cells.map(numberIn);
  const labelled = TOTAL_LABEL.test(cells.find(Boolean) ?? "");
  const bare = cells[0] === "" && !cells.some((cell) => /\p{L}/u.test(cell));
  if (!(labelled || bare) || !totals.some(Boolean)) return undefined;

  const columns = totals.flatMap((total, at) => (total ? [{ at, total, sum: 0, terms: 0 }] : []));
  let line = 0;
  for await (const records of rows()) {
    for (const record of records) {
      line = record.line;
      for (const column of columns) {
        const value = numberIn(record.cells[column.at] ?? null);
        column.sum += value ?? 0;
        if (value) column.terms++;
      }
    }
  }
  // Each sum has the last row in it too. With no label, 10, 20 and 30 are more likely data.
  const fewest = labelled ? 2 : 4;
  const addsUp = columns.map(({ total, sum, terms }) => terms >= fewest && Math.abs(sum / total - 2) < TOLERANCE);
  return (labelled ? addsUp.includes(true) : !addsUp.includes(false)) ? line : undefined;
}

/** Reading the end alone spares an ordinary file a pass. A line that ends a longer record has no totals. */
function lastCells(file: FoundFile, layout: CsvLayout, format: FileFormat): CsvRecord["cells"] {
  const lines = tailOf(file, format.encoding).split(/[\r\n]+/);
  const last = lines.findLast((line) => line.replaceAll(layout.delimiter, "").trim() !== "") ?? "";
  try {
    return new RecordSplitter(file.name, { ...layout, skip: 0 }).split(last, true).next().value?.cells ?? [];
  } catch {
    return [];
  }
}
