// Works out how to alter an existing table for a new definition, and what data that would lose.

import { counted, listed } from "../common/wording";
import { type Column, sameColumns, type TableDefinition } from "../estate/definition";
import { dottedName, sameName } from "../estate/identity";
import { factsOf } from "../estate/strategy";
import { auditColumnsOf, findColumn, readsItself } from "../load/columns";
import { converted } from "../load/conform";
import { anyOf, columnList, counting, countOf, countsOf, excerpt, keyList } from "../load/sql";
import type { SchemaChange, Session } from "../ports/session";
import type { LinkedDeclaration } from "../project/document";
import { faultIn } from "./context";
import type { BuildStep } from "./step";

export interface TableChange {
  readonly declaration: LinkedDeclaration;
  readonly before: TableDefinition;
  readonly after: TableDefinition;
  readonly from: readonly Column[];
  readonly to: readonly Column[];
}

/** Whether the next load can recreate every row from other objects in the estate. */
function isDerivable(definition: TableDefinition): boolean {
  const { static: isStatic, body, hasLoad } = definition;
  return (
    !factsOf(definition).keepsAbsentRows && !isStatic && body.kind === "sql" && hasLoad && !readsItself(definition)
  );
}

export async function changeTable(
  session: Session,
  change: TableChange,
): Promise<Pick<BuildStep, "schemaChanges" | "details" | "losses">> {
  const { declaration, before, after, from, to } = change;
  const name = after.key;
  const derivable = isDerivable(before) && isDerivable(after);
  const added = to.filter((column) => !findColumn(from, column.name));
  const dropped = from.filter((column) => !findColumn(to, column.name));
  const destructive = dropped.map((column) => `drops the column ${column.name}`);

  const values: (Column & { value?: string })[] = [];
  for (const column of to) {
    const old = findColumn(from, column.name);
    if (old && old.type !== column.type) {
      destructive.push(`retypes the column ${column.name} from ${old.type} to ${column.type}`);
      values.push({ ...column, value: await retypedValue(session, change, old, column, derivable) });
    } else {
      const isNewIdentity = !old && after.identity !== null && sameName(column.name, after.identity);
      values.push(isNewIdentity ? { ...column, value: identityValue(session, change) } : column);
    }
  }
  const schemaChanges: SchemaChange[] = [];
  const broken = await breaksKey(session, change, values);
  if (broken > 0) {
    destructive.push(
      `empties the table, as its ${counted(broken, "row")} would break the primary key ${after.primaryKey.join(", ")}`,
    );
    schemaChanges.push({ action: "empty", name });
  }
  if (!sameColumns(from, to)) schemaChanges.push({ action: "reshape", name, from, to: values });

  if (after.prohibitRebuild && destructive.length > 0) {
    throw faultIn(declaration, "Prohibit rebuild", {
      code: "rebuild_prohibited",
      message: `${dottedName(name)} says Prohibit rebuild, and this change ${listed(destructive)}.`,
      help: "Undo the change, or remove Prohibit rebuild.",
    });
  }
  const losesIdentity = dropped.some((column) => before.identity !== null && sameName(column.name, before.identity));
  const isLoss = !derivable || losesIdentity;
  const additions = added.map((column) => `adds the column ${column.name} ${column.type}`);
  return {
    schemaChanges,
    details: isLoss ? additions : [...additions, ...destructive],
    losses: isLoss ? destructive : [],
  };
}

/**
 * The expression that converts a column to its new type. A value that does not fit becomes null if the table is
 * `derivable`, as the next load replaces it. Otherwise this throws.
 */
async function retypedValue(
  session: Session,
  { declaration, after }: TableChange,
  old: Column,
  column: Column,
  derivable: boolean,
): Promise<string> {
  const { dialect } = session;
  const { value, misfit } = converted(dialect, old, column);
  if (!misfit) return value;
  if (derivable) return `case when ${misfit} then null else ${value} end`;
  const text = dialect.asText(dialect.quote(old.name), old.type);
  const [[example] = []] = await session.rows(`select min(${text}) from ${session.nameOf(after.key)} where ${misfit}`);
  if (example === null || example === undefined) return value;
  throw faultIn(declaration, "Schema", {
    code: "value_does_not_fit",
    message: `${dottedName(after.key)} holds '${excerpt(example)}' in ${old.name}, which ${column.type} cannot hold exactly.`,
    help: "Choose a type that holds it, or give the column a new name.",
  });
}

function identityValue({ dialect }: Session, { before, after, from }: TableChange): string {
  const order = [auditColumnsOf(after.key).inserted, ...before.primaryKey].flatMap(
    (name) => findColumn(from, name) ?? [],
  );
  return `row_number() over (order by ${columnList(dialect, order)})`;
}

/** The row count if the new primary key would have blanks or duplicates, which no load could match. Otherwise zero. */
async function breaksKey(
  session: Session,
  { before, after, from }: TableChange,
  values: readonly (Column & { value?: string })[],
): Promise<number> {
  const { dialect } = session;
  const key = after.primaryKey.flatMap((name) => findColumn(values, name) ?? []);
  const isSame = before.primaryKey.join() === after.primaryKey.join() && key.every(({ value }) => value === undefined);
  if (key.length === 0 || isSame) return 0;
  const table = session.nameOf(after.key);
  if (key.some(({ name }) => !findColumn(from, name))) return countOf(session, table);
  const list = key.map(({ name, value = dialect.quote(name) }) => `${value} as ${dialect.quote(name)}`);
  const blank = anyOf(key.map(({ name, type }) => dialect.isBlank(dialect.quote(name), type)));
  const sound = `select 1 as _one from (select ${list.join(", ")} from ${table}) as _k where not ${blank} group by ${keyList(dialect, key)}`;
  const [rows = 0, keys] = await countsOf(
    session,
    `select (select ${counting(dialect)} from ${table}) as _rows, ${counting(dialect)} as _keys from (${sound}) as _d`,
  );
  return rows === keys ? 0 : rows;
}
