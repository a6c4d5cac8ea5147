// One interface over Heddle and its peers, so that a row asks each of them for the same work.
import type { Run } from "../harness/measure";
import type { Table } from "../layered-estate";

/** A keyed table, by `id`, that a tool should keep up to date. */
export interface Model {
  readonly table: Pick<Table, "schema" | "name">;
  /** `refer` spells another model as the tool wants it. */
  query(refer: (parent: Model["table"]) => string): string;
  /** Whether a null or repeated key must fail the load. Heddle always checks. */
  readonly checksKey?: boolean;
}

export interface Tool {
  readonly name: string;
  /** Path -> content. */
  configuration(): Record<string, string>;
  filesOf(model: Model): Record<string, string>;
  /** The arguments of its nearest command to `heddle build`. */
  readonly build: readonly string[];
  /** Those of its quickest command that lists a table and its descendants. */
  select(table: Model["table"]): readonly string[];
  /** The text in which `select` lists the tables, where that is not all that it prints. */
  listing?(cwd: string, stdout: string): string;
  readonly firstLoad: readonly string[];
  readonly laterLoad: readonly string[];
  /** The DuckDB file that a load writes, and a table's name in it. */
  readonly database: string;
  relation(table: Model["table"]): string;
  run(cwd: string, args: readonly string[], limitMilliseconds?: number): Promise<Run>;
}

/** Heddle's default for one Warehouse, and what each peer is given. */
export const WORKERS = 4;

/** A model's name in a tool that has one namespace. */
export const flatName = ({ schema, name }: Model["table"]): string => `${schema}_${name}`.toLowerCase();
