// A source only turns outside data into DuckDB queries. The table contract converts, checks and publishes them.

import type { Place, Problem } from "../common/problem";
import type { Column, SourceBody, TableDefinition } from "../estate/definition";
import type { ObjectName } from "../estate/identity";
import type { Deployment } from "../estate/settings";
import type { LoadRequest } from "../plan/request";
import type { NodeProgress, NodeResult, RowCounts } from "../run/executor";
import type { Host } from "../system/host";

/** A value as the engine prints it. Text keeps every digit. */
export type Cell = string | null;

/** A DuckDB connection for one source. Its temporary tables and its directory go when the node ends. */
export interface Scratch {
  /** Runs one or more statements. */
  run(sql: string): Promise<void>;
  rows(query: string): Promise<Cell[][]>;
  describe(query: string): Promise<Column[]>;
  /** An empty directory for spooled files, made on first use. */
  directory(): string;
}

/** What a source needs at build, when it only describes itself. */
export interface SourceContext {
  readonly deployment: Deployment;
  readonly definition: TableDefinition;
  readonly body: SourceBody;
  readonly scratch: Scratch;
  readonly host: Host;
  readonly signal: AbortSignal;
  /** Where an installed Folder of the table's item keeps its files. A shortcut is followed. */
  folderDirectory(folder: ObjectName): string;
  /** Tells the user something, in the report of the build or the node. */
  note(note: Problem): void;
}

/** The rows that a load with a `Cursor` wants. It drops any others, so a source that cannot narrow need not. */
export interface CursorWindow {
  readonly column: string;
  /** Rows at this very value are wanted too, since more may have come. */
  readonly from?: string;
  readonly below?: string;
  /** Whether rows with no value are wanted, as they are unless a range was asked for. */
  readonly takesNulls: boolean;
  /** A replace key. Every row of a group is wanted if one of them is. */
  readonly groupedBy?: readonly string[];
  /** Where it is set, a source that reads in the cursor's order may publish batches of about this many rows. */
  readonly batchSize?: number;
}

export interface ReadContext extends SourceContext {
  /** The table's business columns, in DuckDB's types. */
  readonly columns: readonly Column[];
  /** Whether the table keeps a column of the source as text, or would if it gained it. */
  holdsAsText(column: Column): boolean;
  readonly request: LoadRequest;
  /** What the last committed batch carried. A reload is told it too, and starts from nothing. */
  readonly position: string | null;
  readonly window?: CursorWindow;
  /** Aborted when the user stops the run. A followed load then has a while to end by itself, before `signal` is. */
  readonly finishing: AbortSignal;
  report(progress: NodeProgress): void;
  /** What follows FROM in `scratch`, until the next batch: these columns of the table's rows that match `keys`. */
  heldRows(keys: string, columns: readonly string[]): Promise<string>;
  /**
   * Commits a batch whole, with its position, or throws and changes nothing. A snapshot is one batch.
   * In a reload the first batch replaces every row, so a reload that must be all or nothing is one batch too.
   */
  publish(batch: Batch): Promise<Published>;
  /** Commits a new position with no rows. */
  advance(position: string): Promise<void>;
}

export interface Published extends RowCounts {
  /** The distinct values of the batch's `origin` among its rejects. */
  readonly rejectedOrigins: readonly string[];
}

export interface Batch {
  /**
   * A query that is run once. Columns match the table's by name, ignoring case. A column may be text in the
   * standard spelling of its type (ISO dates, a decimal point); a value that would not convert exactly fails the load.
   */
  readonly rows: string;
  /** The count of rows that wait in a file of the source's own. `rows` may then run again, so no copy is kept in memory. */
  readonly spooled?: number;
  /** A query for primary keys to delete. */
  readonly deletes?: string;
  /** Whether the batch replaces every row, as a truncate or a new snapshot of an incremental table does. */
  readonly replacesAll?: boolean;
  /** A column, perhaps not one of the table's. For one key, the row with its greatest value wins and is no reject. */
  readonly latestBy?: string;
  /** A text column that is not one of the table's, and says where each row came from. */
  readonly origin?: string;
  /** The type that a column would be given if the table lacked it. Left out, it is the column's type in `rows`. */
  inferType?(column: string): Promise<string | undefined>;
  /**
   * Where to carry on from, in any form that the source likes. Left out, the position stays. A function is called
   * once the rows have been read and checked, before anything is written, and may throw.
   */
  readonly position?: string | ((rejectedOrigins: readonly string[]) => string);
  /** Finds a value that did not fit its column. It is called only on failure, so it may be slow. */
  locate?(column: string, value: string): Promise<Place | undefined>;
}

export interface SourceReader {
  /** The columns, in DuckDB's types, without loading anything. Throws if the source is unreadable or empty. */
  describe(context: SourceContext): Promise<Column[]>;
  /** Publishes whatever is new, in any number of batches. */
  read(context: ReadContext): Promise<Pick<NodeResult, "position" | "details">>;
}
