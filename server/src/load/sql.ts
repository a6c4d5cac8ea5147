// Standard SQL that every dialect shares.
import type { Column } from "../estate/definition";
import type { Dialect } from "./dialect";
import type { Workspace } from "./session";

export const allOf = (conditions: readonly string[]): string => `(${conditions.join(" and ") || "1 = 1"})`;
export const anyOf = (conditions: readonly string[]): string => `(${conditions.join(" or ") || "1 = 0"})`;

/** `"a", "b"`, or `s."a", s."b"` */
export function columnList({ quote }: Dialect, columns: readonly Column[], qualifier?: string): string {
  return columns.map(({ name }) => (qualifier ? `${qualifier}.${quote(name)}` : quote(name))).join(", ");
}

/** Equal by the engine's own `=`, so a null matches nothing. */
export function equalOn({ quote }: Dialect, columns: readonly Column[], left: string, right: string): string {
  return allOf(columns.map(({ name }) => `${left}.${quote(name)} = ${right}.${quote(name)}`));
}

/** An expression for `id = 7, bay = null`, to name a row in a message. */
export function describedValues(dialect: Dialect, columns: readonly Column[], qualifier: string): string {
  const parts = columns.map(({ name, type }, at) => {
    const value = dialect.asText(`${qualifier}.${dialect.quote(name)}`, type);
    return `${dialect.text(`${at === 0 ? "" : ", "}${name} = `)}, coalesce(${value}, ${dialect.text("null")})`;
  });
  return `concat(${parts.join(", ")})`;
}

/** Runs a query for one row of counts. */
export async function countsOf(workspace: Workspace, query: string): Promise<number[]> {
  const [row = []] = await workspace.rows(query);
  return row.map(Number);
}

export async function countOf(workspace: Workspace, from: string): Promise<number> {
  const [count = 0] = await countsOf(workspace, `select count(*) from ${from}`);
  return count;
}

/** A value short enough for a message. */
export function excerpt(value: string): string {
  return value.length > 120 ? `${value.slice(0, 120)}…` : value;
}
