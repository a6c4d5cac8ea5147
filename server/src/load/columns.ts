// A table's columns are, in order: an optional identity, the business columns, and three audit columns.
import { AUDIT_COLUMNS } from "../catalogue/weaver/tables";
import { type Column, type Definition, isManagedName, statementsOf, type TableDefinition } from "../estate/definition";
import { type ItemKey, sameName, sameObject } from "../estate/identity";
import type { Dialect } from "../ports/dialect";

const DELTA_AUDIT_COLUMNS = {
  inserted: "row_insert_datetime",
  updated: "row_update_datetime",
  deleted: "row_delete_datetime",
};

export function auditColumnsOf({ itemType }: ItemKey): Record<keyof typeof AUDIT_COLUMNS, string> {
  return itemType === "Lakehouse" ? DELTA_AUDIT_COLUMNS : AUDIT_COLUMNS;
}

export function findColumn<Found extends Column>(columns: readonly Found[], name: string): Found | undefined {
  return columns.find((column) => column.name === name) ?? columns.find((column) => sameName(column.name, name));
}

/** Leaves out the columns that Heddle fills. */
export function businessColumns(columns: readonly Column[], { identity }: TableDefinition): Column[] {
  return columns.filter(({ name }) => !isManagedName(name) && !(identity && sameName(name, identity)));
}

export function physicalColumns<Business extends Column>(
  business: readonly Business[],
  { identity, key }: TableDefinition,
  { types }: Dialect,
): (Business | Column)[] {
  return [
    ...(identity ? [{ name: identity, type: types.identity }] : []),
    ...business,
    ...Object.values(auditColumnsOf(key)).map((name) => ({ name, type: types.instant })),
  ];
}

export function isShapedByData(definition: Definition, { shapedByData }: Dialect): boolean {
  return statementsOf(definition).some(({ text }) => shapedByData?.(text));
}

export function readsItself(definition: Definition): boolean {
  return statementsOf(definition).some(({ references }) => references.some((name) => sameObject(name, definition.key)));
}
