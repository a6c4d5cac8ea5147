import type { FileReading } from "../common/file-reading";
import type { LocatedStatement } from "../sql/statements";
import type { Reference } from "./document";

/** Each table that the statements name, in written order, with repeats. Three parts or more make a name external. */
export function referencesIn(statements: readonly LocatedStatement[], file: FileReading): Reference[] {
  return statements.flatMap(({ tableNames }) =>
    tableNames.map((tableName): Reference => {
      const [schema = "", object = "", ...rest] = tableName.parts;
      const name = rest.length === 0 ? ({ kind: "relation", schema, object } as const) : null;
      return { text: tableName.parts.join("."), name, place: file.place(tableName) };
    }),
  );
}
