import { type Definition, statementsOf } from "../estate/definition";
import type { DefinitionRow } from "./heddle-tables";

export interface Installed extends Omit<DefinitionRow, "definition"> {
  readonly definition: Definition;
}

/** What a build puts in place of a meaning while it changes the object. */
export const UNDER_CONSTRUCTION = "";

export function installedFrom(row: DefinitionRow): Installed {
  return { ...row, definition: JSON.parse(row.definition) };
}

/** The tables of schema `_` that the definition's own SQL names. */
export function catalogueTablesIn(definition: Definition): string[] {
  return statementsOf(definition).flatMap(({ references }) =>
    references.filter(({ schema }) => schema === "_").map(({ object }) => object),
  );
}
