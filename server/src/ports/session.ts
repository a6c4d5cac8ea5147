// What the table contract and build ask of an engine that Heddle installs into.
import type { CatalogueCopy } from "../catalogue/copies";
import type { Instant } from "../common/instant";
import type { Problem } from "../common/problem";
import type { Column, Definition } from "../estate/definition";
import type { ItemKey, ObjectKey, ObjectName } from "../estate/identity";
import type { Cell, Scratch } from "../sources/source";
import type { Statement } from "../sql/statements";
import type { Dialect } from "./dialect";
import type { Publication } from "./publication";

/** Rows that can be selected from. */
export interface RowSet {
  /** What follows FROM: a table's name, or a query in brackets. */
  readonly from: string;
  readonly columns: readonly Column[];
  /** Whether reading it again is cheap and gives the same rows. */
  readonly stored: boolean;
  /** How many rows it has, where that is known without reading it. */
  readonly count?: number;
}

export interface Shape {
  readonly kind: "table" | "view";
  readonly columns: readonly Column[];
}

export type SchemaChange = { readonly name: ObjectName } & (
  | { readonly action: "create table"; readonly columns: readonly Column[] }
  /** It replaces a view of the same name. */
  | { readonly action: "create view"; readonly query: string }
  | { readonly action: "drop"; readonly kind: Shape["kind"] }
  | { readonly action: "empty" }
  /** Keeps the rows. A `value` is an expression over the old columns. Without one, a column keeps its own, or is null. */
  | {
      readonly action: "reshape";
      readonly from: readonly Column[];
      readonly to: readonly (Column & { value?: string })[];
    }
);

/** Authored SQL, and what it sees in place of the real thing. */
export interface Body {
  /** The document, for the place of an error. */
  readonly path: string;
  readonly statements: readonly Statement[];
  readonly isView?: boolean;
  readonly catalogue: readonly CatalogueCopy[];
  /** Objects of the item that read as empty tables of these columns, whether or not they exist. */
  readonly standIns: readonly { readonly name: ObjectName; readonly columns: readonly Column[] }[];
}

/** Somewhere to run queries and keep their rows for a while. */
export interface WorkArea {
  readonly dialect: Dialect;
  rows(query: string): Promise<Cell[][]>;
  /** Keeps a query's rows in a work table, and names it. */
  store(query: string): Promise<string>;
  /** Drops every work table, so that a load of many batches needs room for one. */
  discardWork(): Promise<void>;
}

/** How rows that a source prepared in DuckDB reach the session's engine. */
export interface SourceBridge {
  /** Text becomes typed values here, on every engine. */
  readonly scratch: Scratch & WorkArea;
  /** The DuckDB type that holds a column type's values, and the column type that holds a DuckDB type's. */
  scratchType(type: string): string;
  columnType(scratchType: string): string;
  /** Copies rows from `scratch`. Left out where the session is that very connection. */
  carry?(rows: RowSet): Promise<RowSet>;
  /** The way back: copies the session's rows to `scratch`, with every value exact, and says what follows FROM there. */
  fetch?(rows: RowSet): Promise<string>;
}

/** One connection to one item, for one node or one build. Whatever it stores for its work goes when it closes. */
export interface Session extends WorkArea {
  /** How SQL in this session names an object of its own item, or of another. */
  nameOf(name: ObjectName, item?: ItemKey): string;
  /** Runs a body once, in written order, and keeps what each result query yields. */
  runBody(body: Body): Promise<RowSet[]>;
  /** The columns of each result query, found without reading or changing any data. */
  describeBody(body: Body): Promise<Column[][]>;
  /**
   * The same for many bodies that are each one query, where the engine can do that faster together. One that it
   * cannot vouch for is left undefined, for `describeBody` to describe or find fault with.
   */
  describeTogether?(bodies: readonly Body[]): Promise<(Column[] | undefined)[]>;
  /**
   * A scalar query that counts the repeats in a one-column key, where the engine has a faster way than hashing, such
   * as a bitmap of whole numbers. Undefined leaves it to the usual check.
   */
  repeatsQuery?(rows: RowSet, key: Column): Promise<string | undefined>;
  /** A declared type as this engine reports it. Throws if it is no type. */
  resolveType(declared: string): Promise<string>;
  /** Why the engine cannot hold this object, for build to say before it changes anything. */
  objection?(definition: Definition, columns: readonly Column[]): Problem | undefined;
  /** What is there now under each name. */
  shapesOf(names: readonly ObjectName[]): Promise<(Shape | undefined)[]>;
  /** Makes the changes in order, with any schemas that they need, and all or none where the engine can. */
  alter(changes: readonly SchemaChange[]): Promise<void>;
  /** Changes a table whole or not at all. */
  publish(publication: Publication): Promise<void>;
  /** Left out on an engine that takes no sources. */
  openBridge?(): Promise<SourceBridge>;
  close(): Promise<void>;
}

export interface QueryResult {
  readonly columns: readonly Column[];
  /** Each row as JSON values. What a double cannot hold exactly is a string. */
  readonly rows: AsyncIterable<readonly (readonly unknown[])[]>;
}

/** The physical items of an estate. Every method takes a logical item, and stops its SQL when `signal` aborts. */
export interface Targets {
  /**
   * Takes hold of the items before anything is recorded, so that a locked or unreachable one changes nothing.
   * An item is named once for each of its objects that will be worked on.
   */
  open(items: readonly ItemKey[]): Promise<void>;
  session(item: ItemKey, signal: AbortSignal): Promise<Session>;
  /** The one clock for audit columns and bookmarks, whichever machine runs the load. */
  now(): Promise<Instant>;
  /** Where a Folder keeps its files. Left out on an engine with no Folders. */
  folderDirectory?(folder: ObjectKey): string;
  /** Runs a query that can change nothing. */
  query(item: ItemKey, sql: string, catalogue: readonly CatalogueCopy[], signal: AbortSignal): Promise<QueryResult>;
}
