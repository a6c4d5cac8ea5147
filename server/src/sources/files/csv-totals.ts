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

/** The relative error allowed, as a sum of rounded figures may differ from the rounded sum. */
const TOLERANCE = 1e-4;

/** The line number of the last row, if that row has a total's label or no label, and its numbers sum the rows above. */
export async function totalsLine(
  file: FoundFile,
  layout: CsvLayout,
  format: FileFormat,
  rows: () => AsyncIterable<readonly CsvRecord[]>,
): Promise<number | undefined> {
  const mark = format.decimalMark ?? (layout.delimiter === ";" ? "," : ".");
  // These numbers only detect a totals row and are never loaded, so a double is exact enough.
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
  // Each sum includes the last row, so it is twice a true total.
  // An unlabelled row needs more terms, as rows of 10, 20 and 30 are probably data.
  const fewest = labelled ? 2 : 4;
  const addsUp = columns.map(({ total, sum, terms }) => terms >= fewest && Math.abs(sum / total - 2) < TOLERANCE);
  return (labelled ? addsUp.includes(true) : !addsUp.includes(false)) ? line : undefined;
}

/** The last line's cells. Reading only the tail saves a full pass. The end of a multi-line record may give none. */
function lastCells(file: FoundFile, layout: CsvLayout, format: FileFormat): CsvRecord["cells"] {
  const lines = tailOf(file, format.encoding).split(/[\r\n]+/);
  const last = lines.findLast((line) => line.replaceAll(layout.delimiter, "").trim() !== "") ?? "";
  try {
    return new RecordSplitter(file.name, { ...layout, skip: 0 }).split(last, true).next().value?.cells ?? [];
  } catch {
    return [];
  }
}
