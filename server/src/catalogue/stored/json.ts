// The catalogue's JSON values. Each has one schema, which says what is stored and not what Heddle works with, so that
// an internal type can change freely. A schema must go on reading all that a release has written: a field may be
// added if it is optional, and any other change needs a new format.
import * as z from "zod/mini";
import { parsedJson } from "../../common/json";
import { HeddleError } from "../../common/problem";

/** A compiled schema reads several times faster, but compiling one takes as long as this many reads. */
const READS_WORTH_COMPILING = 200;

type Immutable<Value> = Value extends string
  ? Value
  : Value extends object
    ? { readonly [Field in keyof Value]: Immutable<Value[Field]> }
    : Value;

/** What a schema's JSON holds. */
export type Stored<Schema extends z.ZodMiniType> = Immutable<z.infer<Schema>>;

export interface StoredJson<Value> {
  /** Throws for text that is damaged. `owner` names its row, for the message. */
  read(text: string, owner: string): Value;
  /** Undefined for text that is damaged. */
  tryRead(text: string): Value | undefined;
  write(value: Value): string;
}

export function storedJson<Schema extends z.ZodMiniType, Value>(
  what: string,
  schema: Schema,
  mapping: { fromStored(stored: Stored<Schema>): Value; toStored(value: Value): Stored<Schema> },
): StoredJson<Value> {
  let reads = 0;
  let parser = schema;
  const parse = (text: string): z.core.util.SafeParseResult<Stored<Schema>> => {
    if (++reads === READS_WORTH_COMPILING) parser = z.compile(schema);
    return parser.safeParse(parsedJson(text)) as z.core.util.SafeParseResult<Stored<Schema>>;
  };
  return {
    read(text, owner) {
      const parsed = parse(text);
      if (parsed.success) return mapping.fromStored(parsed.data);
      const field = parsed.error.issues[0]?.path.join(".");
      throw new HeddleError({
        code: "catalogue_damaged",
        message: `The catalogue's ${what} of ${owner} cannot be read${field ? `, at its field ${field}` : ""}.`,
        help: "Restore the catalogue from a backup. If a later Heddle has used it, upgrade this one.",
      });
    },
    tryRead(text) {
      const parsed = parse(text);
      return parsed.success ? mapping.fromStored(parsed.data) : undefined;
    },
    write: (value) => JSON.stringify(mapping.toStored(value)),
  };
}

/** The mapping for a value whose type has the stored shape today. The compiler says when it no longer does. */
export function unchanged<Value>(): { fromStored(stored: Value): Value; toStored(value: Value): Value } {
  return { fromStored: (stored) => stored, toStored: (value) => value };
}
