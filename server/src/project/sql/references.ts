import type { Reference } from "../document";
import type { FileReading } from "../file-reading";
import type { LocatedStatement } from "./statements";

/** Each table that the statements name, in written order, with repeats. Three parts or more make a name external. */
export function referencesIn(statements: readonly LocatedStatement[], file: FileReading): Reference[] {
  return statements.flatMap(({ relations }) =>
    relations.map((relation): Reference => {
      const [schema = "", object = "", ...rest] = relation.parts;
      const name = rest.length === 0 ? ({ kind: "relation", schema, object } as const) : null;
      return { text: relation.parts.join("."), name, place: file.place(relation) };
    }),
  );
}
