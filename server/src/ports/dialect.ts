import type { Instant } from "../common/instant";

/** Regular expressions for text that spells a number. A leading zero makes a code instead. */
export const WHOLE = "(0|[1-9]\\d*)";
export const NUMBER = `[+-]?(${WHOLE}(\\.\\d*)?|\\.\\d+|([1-9]\\d*\\.?\\d*|0?\\.\\d+)[eE][+-]?\\d+)`;

export interface Conversion {
  /** The converted value. It never raises an error, and is meaningless where `fits` is false. */
  readonly value: string;
  /** A condition, for a value that is not null, that nothing was lost. Left out where nothing can be. */
  readonly fits?: string;
}

/**
 * The few expressions that the table contract cannot write in standard SQL. It is only text, so it can be checked
 * without a server. A `type` is always one that the engine's own `Session` reported.
 */
export interface Dialect {
  /** The types of what Heddle adds. `unknown` compares with any other type, where text does not. */
  readonly types: Readonly<Record<"instant" | "identity" | "text", string>> & { readonly unknown?: string };
  /** The function that counts rows, where COUNT stops at two billion. */
  readonly count?: string;
  quote(name: string): string;
  text(value: string): string;
  instant(value: Instant): string;
  /** Any value as text, for a message. */
  asText(value: string, type: string): string;
  /** A value as a key. Left out where the engine's `=` already tells letter case and trailing spaces apart. */
  exact?(value: string, type: string): string;
  /** A condition: the value is null, or is text with nothing but white space. */
  isBlank(value: string, type: string): string;
  /** A condition that is never unknown. Null, empty text, letter case and trailing spaces all differ. */
  differs(left: string, right: string, type: string): string;
  /** Terms for ORDER BY that put nulls first and tie only for values that do not differ. */
  ordering(value: string, type: string): string;
  /** How a staged value becomes a column's. Undefined where it already is one. */
  conversion(value: string, from: string, to: string): Conversion | undefined;
  /** A hash that is equal for equal values, where counting hashes is cheaper than counting rows. */
  fingerprint?(values: readonly string[]): string;
  /** Whether authored SQL may take its columns from the data, so that empty tables do not show them. */
  shapedByData?(sql: string): boolean;
  /** The query with only its first rows. It starts with SELECT and ends with ORDER BY. */
  first(count: number, query: string): string;
}
