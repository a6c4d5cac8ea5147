// What a document means once its comments and descriptions are gone. Build stores it, and a load runs it.

import type { Statement } from "../sql/statements";
import type { ObjectKey } from "./identity";
import type { Source, SourceOptions } from "./source";
import type { Strategy } from "./strategy";

export interface Column {
  readonly name: string;
  /** In the engine's own spelling. */
  readonly type: string;
}

export interface SqlBody {
  readonly kind: "sql";
  readonly statements: readonly Statement[];
}

export interface SourceBody extends SourceOptions {
  readonly kind: "source";
  readonly source: Source;
}

/** Read for its header and imports only. It runs where Weaver installed it. */
export interface PythonBody {
  readonly kind: "python";
}

export interface StabilityThresholds {
  readonly deletePercentage: number;
  readonly updatePercentage: number;
  /** A table with fewer rows has no thresholds. */
  readonly rows: number;
}

interface LoadableDefinition {
  readonly key: ObjectKey;
  readonly strategy: Strategy;
  readonly static: boolean;
  readonly prohibitRebuild: boolean;
}

export interface TableDefinition extends LoadableDefinition {
  readonly kind: "table";
  readonly body: SqlBody | SourceBody | PythonBody;
  /** The `Schema` header, or null where the shape is inferred. */
  readonly declaredColumns: readonly Column[] | null;
  readonly primaryKey: readonly string[];
  readonly uniqueKeys: readonly (readonly string[])[];
  readonly notNull: readonly string[];
  readonly identity: string | null;
  /** Null means every column outside the primary key. */
  readonly comparisonColumns: readonly string[] | null;
  /** False for a table that is structure only. */
  readonly hasLoad: boolean;
  readonly thresholds: StabilityThresholds;
}

export interface ViewDefinition {
  readonly kind: "view";
  readonly key: ObjectKey;
  readonly query: Statement;
}

export interface FolderDefinition extends LoadableDefinition {
  readonly kind: "folder";
  readonly body: SourceBody | PythonBody;
  readonly fileKey: readonly string[];
}

export interface ShortcutDefinition {
  readonly kind: "shortcut";
  /** A schema shortcut has the schema's name as both its schema and its object. */
  readonly key: ObjectKey;
  readonly shortcutType: "Table" | "View" | "Folder" | "Schema";
  /** A logical target is in this project. A physical one names a Fabric item, and gives no edge. */
  readonly targetType: "Logical" | "Physical";
  /** A schema shortcut's target has an empty object. */
  readonly target: ObjectKey;
  readonly workspace: string | null;
}

/** What has a document to itself. */
export type DocumentDefinition = TableDefinition | ViewDefinition | FolderDefinition;

export type Definition = DocumentDefinition | ShortcutDefinition;

/** A definition as its header and the catalogue give it: with an `Incremental` flag, and no strategy yet. */
type Flagged<Loadable> = Omit<Loadable, "strategy"> & { readonly incremental: boolean };

export function withTableStrategy({ incremental, ...table }: Flagged<TableDefinition>): TableDefinition {
  const { body, primaryKey } = table;
  const keyless = body.kind === "source" && body.replaceKey ? "delete_insert" : "append";
  return { ...table, strategy: !incremental ? "snapshot" : primaryKey.length > 0 ? "merge" : keyless };
}

export function withFolderStrategy({ incremental, ...folder }: Flagged<FolderDefinition>): FolderDefinition {
  return { ...folder, strategy: incremental ? "merge" : "snapshot" };
}

/** The way back to the flag, for whatever shows or stores it. */
export function isIncremental({ strategy }: LoadableDefinition): boolean {
  return strategy !== "snapshot";
}

/** A `Schema` fixes a table's columns, unless the author had no choice but to write one, as for a `command`. */
export function gainsColumns({ declaredColumns, body }: TableDefinition): boolean {
  return !declaredColumns || (body.kind === "source" && body.source.kind === "command");
}

/** Whether the table's `Schema` names the column, whose type then never changes by itself. */
export function declares({ declaredColumns }: TableDefinition, column: string): boolean {
  return declaredColumns?.some(({ name }) => name.toLowerCase() === column.toLowerCase()) ?? false;
}

/** The authored SQL of a definition, in the order in which it runs. */
export function statementsOf(definition: Definition): readonly Statement[] {
  if (definition.kind === "view") return [definition.query];
  return definition.kind === "table" && definition.body.kind === "sql" ? definition.body.statements : [];
}

/** In either spelling, and with the suffix that an engine gives a name which `select *` over a join repeats. */
const MANAGED_NAME = /^row[ _](?:(?:insert|update|delete)[ _]datetime(?:[_:]\d+)?|signature)$/i;

/** Whether a column is one that every load fills. */
export function isManagedName(name: string): boolean {
  return MANAGED_NAME.test(name);
}

export function sameColumns(left: readonly Column[], right: readonly Column[]): boolean {
  return (
    left.length === right.length &&
    left.every(({ name, type }, at) => name === right[at]?.name && type === right[at].type)
  );
}
