// SQL that rewrites a file's format for numbers and dates into the standard one. A value that does not match the format
// is left as text that no number or date accepts, so the table contract refuses it.
import type { FileFormat } from "../../estate/source";
import { FINE_TIMESTAMP, quoteText } from "../../sql/duckdb";

export type ValueKind = "number" | "date" | "moment" | "text" | "other";

export function kindOf(type: string): ValueKind {
  if (/^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\([\d, ]+\))$/i.test(type)) return "number";
  if (/^TIMESTAMP[\w ]*$/i.test(type) || type === FINE_TIMESTAMP) return "moment";
  if (/^DATE$/i.test(type)) return "date";
  return /^VARCHAR$/i.test(type) ? "text" : "other";
}

/** Whether a cell is a number or a date in some spelling, rather than a word. */
export function looksLikeValue(cell: string): boolean {
  return /^[-\d.,/ :]*\d$/.test(cell) || /^\d{4}-\d\d-\d\dT/.test(cell);
}

/** Trims a value for a non-text column, where outer spaces mean nothing and empty text is null. */
export function trimmed(text: string): string {
  // Trimming costs more than the rest of reading a value, so it is skipped when there is nothing to trim.
  return `case when ${text} >= '!' and not suffix(${text}, ' ') then ${text} else nullif(trim(${text}), '') end`;
}

/** Text such as `1.234`: a whole number if the decimal mark is a comma, and a fraction if it is a point. */
export const GROUPED_OR_FRACTION = String.raw`[+-]?[1-9]\d{0,2}\.\d{3}`;

export function standardNumber(text: string, { decimalMark }: FileFormat): string {
  if (!decimalMark) return text;
  const other = decimalMark === "," ? "." : ",";
  const separator = `[${other} \u00a0\u202f'’]`;
  const written = String.raw`[+-]?(\d*|[1-9]\d{0,2}(${separator}\d{3})+)([${decimalMark}]\d+)?([eE][+-]?\d+)?`;
  const standard = `replace(regexp_replace(${text}, ${quoteText(separator)}, '', 'g'), ',', '.')`;
  const stray = decimalMark === "," ? `when contains(${text}, '.') then ${text} || ' (with a point)' ` : "";
  return `case when regexp_full_match(${text}, ${quoteText(written)}) then ${standard} ${stray}else ${text} end`;
}

/** Midnight is written as a plain date, which fits both a date column and a timestamp column. */
export function standardMoment(text: string, { dateFormat }: FileFormat): string {
  if (!dateFormat) return text;
  const times = /%-?[HIXcT]/.test(dateFormat) ? [""] : ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f"];
  const parsed = `try_strptime(${text}, [${times.map((time) => quoteText(dateFormat + time)).join(", ")}])`;
  // DuckDB takes `24` for the year 0024 under %Y, and words such as `epoch` for 1900 under any format.
  const plausible = `year(${parsed}) >= 1000 and regexp_matches(${text}, '[0-9]')`;
  const iso = `regexp_replace(cast(${parsed} as varchar), ' 00:00:00$', '')`;
  return `case when ${plausible} then ${iso} else ${text} end`;
}

/** SQL for a text cell in the standard spelling of `type`, which the table contract expects. */
export function standardValue(text: string, type: string, format: FileFormat): string {
  const kind = kindOf(type);
  if (kind === "text") return text;
  if (kind === "other") return trimmed(text);
  return (kind === "number" ? standardNumber : standardMoment)(`(${trimmed(text)})`, format);
}
