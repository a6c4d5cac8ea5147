// Finds names, types and views in a document that Spark's metastore or Delta cannot hold.

import type { Problem } from "../../common/problem";
import { type Column, type Definition, statementsOf } from "../../estate/definition";
import { dottedName, type ItemKey, type ObjectName } from "../../estate/identity";
import { databaseName } from "./names";

/** The metastore allows 128 characters, of which 7 are kept for the `_Reject` suffix of a table's rejects. */
const METASTORE_NAME = /^\w{1,121}$/;

export function unholdableName(target: ItemKey, { schema, object }: ObjectName): string | undefined {
  return [target.itemName, schema, object, databaseName(target, schema)].find((name) => !METASTORE_NAME.test(name));
}

export function objectionTo(definition: Definition, columns: readonly Column[], target: ItemKey): Problem | undefined {
  const name = unholdableName(target, definition.key);
  if (name !== undefined) {
    return {
      code: "name_unsupported",
      message: `Spark's metastore cannot hold the name "${name}".`,
      help: "Use up to 121 ASCII letters, digits and underscores. An item can be given such a name under `targets`.",
    };
  }
  if (definition.kind === "table") {
    const column = columns.find(({ type }) => /\bINTERVAL\b/.test(type.replace(/`[^`]*`/g, "")));
    const message = `Delta cannot hold the column ${column?.name}, of type ${column?.type}.`;
    return column && { code: "type_unsupported", message, help: "Cast it to a number or to text." };
  }
  const read = statementsOf(definition).flatMap(({ references }) =>
    references.filter(({ schema }) => schema === "_"),
  )[0];
  return (
    read && {
      code: "view_reads_catalogue",
      message: `The view ${dottedName(definition.key)} reads ${dottedName(read)}, which is not kept in Spark.`,
      help: "Read it in a table's own query.",
    }
  );
}
