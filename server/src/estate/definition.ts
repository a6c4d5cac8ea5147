// What a document means once its comments and descriptions are gone. Build stores this as JSON; a load runs it.
import type { ObjectKey, ObjectName } from "./identity";
import type { Span } from "./problem";
import type { Source, SourceOptions } from "./source";

export interface Column {
  readonly name: string;
  /** In the engine's own spelling. */
  readonly type: string;
}

/** A two-part name that a statement reads or writes, unquoted. The span is within the statement's text. */
export interface RelationReference extends ObjectName {
  readonly span: Span;
}

export interface Statement {
  /** The first result query yields the rows, and a second yields keys to delete. The rest is setup. */
  readonly role: "setup" | "rows" | "deletes";
  /** As written, from its first token to its last, without the semicolon. */
  readonly text: string;
  /** The line of the document on which the text starts. */
  readonly line: number;
  /** The first word, in lower case. */
  readonly verb: string;
  /** Includes the object's own name and names in schema `_`, which are not dependencies. */
  readonly references: readonly RelationReference[];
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
  /** Declared, or implied by a cursor, a replace key, `after load` or change capture. */
  readonly incremental: boolean;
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

export type Definition = TableDefinition | ViewDefinition | FolderDefinition | ShortcutDefinition;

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
