// Delimited text. DuckDB reads it strictly and as text, since its lenient mode drops cells and its typing rounds.
// A file that DuckDB cannot read directly is rewritten as a "tidy copy" in plain CSV, which finds any real error.
import { groupsOf } from "../../common/group-by";
import { quoteText } from "../../sql/duckdb";
import { type CsvLayout, checkRow, csvLayout } from "./csv-layout";
import { type CsvRecord, isBlank, isSpace, RecordSplitter } from "./csv-records";
import { TotalsBelowRows, totalsLine } from "./csv-totals";
import type { FoundFile } from "./listing";
import { exactly, type InputFile, inUtf8, type Scan, type ScanContext, spool } from "./scan";
import { bytesOf, textOf } from "./text";

/** The most that one row of a tidy copy can take in UTF-8. */
const LONGEST_ROW_BYTES = 2 ** 26;

/** Characters ignored around a name when looking for a repeated header, as in files that were concatenated. */
const NAME_PADDING = ' "\uFEFF';
const PADDED = new RegExp(`^[${NAME_PADDING}]+|(?<![${NAME_PADDING}])[${NAME_PADDING}]+$`, "g");

interface CsvFile {
  readonly file: InputFile;
  readonly layout: CsvLayout;
  /** What DuckDB reads: the file, or a copy in UTF-8. */
  readonly path: string;
  /** Set for a tidy copy, which has commas and no header. */
  readonly tidy?: { readonly hasLongRow: boolean };
}

/** With `validate`, each file is first read once to see if DuckDB accepts it, which costs an extra pass. */
export async function scanCsv(files: readonly InputFile[], context: ScanContext, validate: boolean): Promise<Scan[]> {
  const prepared: CsvFile[] = [];
  for (const file of files) prepared.push(await prepare(file, context, validate));
  const groups = groupsOf(prepared, ({ layout, tidy }) => JSON.stringify([layout, tidy]));
  return groups.map((group) => scanOf(group, context));
}

async function prepare(file: InputFile, context: ScanContext, validate: boolean): Promise<CsvFile> {
  const head = csvLayout(file, context.format);
  const layout = { ...head, skipLast: await footerRows(file, head, context) };
  if (file.linesLoaded || layout.skipLast || layout.padded || layout.skipsQuote || layout.names.includes(null))
    return tidied(file, layout, context);
  const utf8 = await inUtf8(file, context);
  const csv = { file, layout, path: utf8.path };
  const usable = !(await hasLoneReturn(utf8, context.signal)) && (!validate || (await isReadable(csv, context)));
  return usable ? csv : tidied(file, layout, context);
}

async function footerRows(file: InputFile, layout: CsvLayout, context: ScanContext): Promise<number> {
  const { skipLast } = context.format;
  if (typeof skipLast === "number") return skipLast;
  const line = await totalsLine(file, layout, context.format, () => rowsOf(file, layout, context));
  if (line === undefined) return 0;
  if (skipLast === "totals") return 1;
  throw new TotalsBelowRows(file, line);
}

function scanOf(group: readonly [CsvFile, ...CsvFile[]], context: ScanContext): Scan {
  const [{ layout, tidy }] = group;
  const columns = layout.names
    .filter((name) => name !== null)
    .map((name, at) => ({ name, type: "VARCHAR", value: `c${at}` }));
  const options = [
    exactly(group.map(({ path }) => path)),
    `auto_detect = false, strict_mode = true, compression = 'none', quote = '"', escape = '"', allow_quoted_nulls = false`,
    `columns = {${columns.map(({ value }) => `${value}: 'VARCHAR'`).join(", ")}}`,
    tidy
      ? "header = false, delim = ',', new_line = '\\n', parallel = false"
      : `header = true, delim = ${quoteText(layout.delimiter)}, skip = ${layout.skip}`,
    ...(tidy?.hasLongRow ? [`max_line_size = ${LONGEST_ROW_BYTES}, buffer_size = ${LONGEST_ROW_BYTES}`] : []),
  ];
  const anyValue = `coalesce(${columns.map(({ value }) => value).join(", ")}) is not null`;
  // `contains` is far cheaper than `trim`, and rules out nearly every row.
  const names = columns.flatMap(({ name, value }) => [
    `contains(${value}, ${quoteText(name)})`,
    `trim(${value}, '${NAME_PADDING}') = ${quoteText(name)}`,
  ]);
  const notHeader = columns.length > 1 ? ` and case when ${names.join(" and ")} then false else true end` : "";
  return {
    files: group.map(({ file }) => file),
    from: `read_csv(${options.join(", ")}) where ${anyValue}${notHeader}`,
    columns,
    pointMayGroup: layout.delimiter === ";",
    records: (file) => rowsOf(file, layout, context),
  };
}

/** Finds a CR with no LF. If line ends are mixed, DuckDB may take that CR as a line end and drop a space after it. */
async function hasLoneReturn(file: FoundFile, signal: AbortSignal): Promise<boolean> {
  let carried = "";
  for await (const bytes of bytesOf(file, signal)) {
    if (!carried && !bytes.includes("\r")) continue;
    const text = carried + bytes.toString("latin1");
    if (/\r[^\n]/.test(text)) return true;
    carried = text.endsWith("\r") ? "\r" : "";
  }
  return false;
}

function isReadable(file: CsvFile, context: ScanContext): Promise<boolean> {
  return context.scratch.rows(`select count(*) from ${scanOf([file], context).from}`).then(
    () => true,
    () => false,
  );
}

async function tidied(file: InputFile, layout: CsvLayout, context: ScanContext): Promise<CsvFile> {
  let hasLongRow = false;
  const lineOf = (record: CsvRecord): string => {
    checkRow(file, layout, record);
    const cells = record.cells.filter((_, at) => layout.names[at]);
    const line = cells.map((cell) => (cell === null ? "" : `"${cell.replaceAll('"', '""')}"`)).join();
    hasLongRow ||= line.length > 500_000;
    return `${line}\n`;
  };
  async function* text(): AsyncGenerator<string> {
    for await (const records of rowsOf(file, layout, context)) yield records.map(lineOf).join("");
  }
  const path = await spool(context.scratch, text());
  return { file, layout, path, tidy: { hasLongRow } };
}

/** The records that are rows of data, a piece of the file at a time. */
async function* rowsOf(
  file: InputFile,
  layout: CsvLayout,
  { format, signal }: ScanContext,
): AsyncGenerator<CsvRecord[]> {
  const splitter = new RecordSplitter(file.name, { ...layout, skip: Math.max(layout.skip, file.linesLoaded ?? 0) });
  const isRow = (record: CsvRecord): boolean =>
    record.line > layout.skip + 1 &&
    !isBlank(record) &&
    !repeatsHeader(record, layout) &&
    !(layout.names.length > 1 && isSpace(record));
  let held: CsvRecord[] = [];
  const release = (records: Iterable<CsvRecord>): CsvRecord[] => {
    const rows = [...held, ...records].filter(isRow);
    held = layout.skipLast ? rows.splice(-layout.skipLast) : [];
    return rows;
  };
  for await (const piece of textOf(file, format.encoding, signal)) yield release(splitter.split(piece, false));
  yield release(splitter.split("", true));
}

/** Whether the row repeats the header. Never true in a one-column file, where such a row may well be data. */
function repeatsHeader({ cells }: CsvRecord, { names }: CsvLayout): boolean {
  const isSame = names.every((name, at) => name === null || cells[at]?.replace(PADDED, "") === name);
  return isSame && names.filter((name) => name !== null).length > 1;
}
