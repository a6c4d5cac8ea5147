import { type Definition, statementsOf } from "../estate/definition";
import type { DefinitionRow } from "./heddle-tables";
import { STORED_DEFINITION } from "./stored/definition";

export interface Installed extends Omit<DefinitionRow, "definition"> {
  readonly definition: Definition;
}

export function installedFrom(row: DefinitionRow): Installed {
  return { ...row, definition: STORED_DEFINITION.read(row.definition, row.id) };
}

/** The tables of schema `_` that the definition's own SQL names. */
export function catalogueTablesIn(definition: Definition): string[] {
  return statementsOf(definition).flatMap(({ references }) =>
    references.filter(({ schema }) => schema === "_").map(({ object }) => object),
  );
}
