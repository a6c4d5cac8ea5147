// A `Source`, within a stored definition.
import * as z from "zod";
import type { SourceBody } from "../../estate/definition";
import type { Stored } from "./json";
import { objectName, texts } from "./parts";

const fileFormat = {
  delimiter: z.string().optional(),
  encoding: z.string().optional(),
  skip: z.number().optional(),
  skipLast: z.union([z.number(), z.literal("totals")]).optional(),
  nulls: texts.optional(),
  dateFormat: z.string().optional(),
  decimalMark: z.enum([".", ","]).optional(),
};

const afterLoad = z.discriminatedUnion("action", [
  z.object({ action: z.literal("delete") }),
  z.object({ action: z.literal("move"), directory: z.string() }),
]);

const paging = z.discriminatedUnion("style", [
  z.object({ style: z.enum(["none", "link header"]) }),
  z.object({ style: z.literal("next url"), path: texts }),
  z.object({ style: z.literal("token"), path: texts, parameter: z.string() }),
  z.object({ style: z.literal("page"), parameter: z.string(), first: z.number() }),
  z.object({ style: z.literal("offset"), parameter: z.string() }),
]);

const source = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("files"), glob: z.string(), ...fileFormat, afterLoad: afterLoad.optional() }),
  z.object({ kind: z.literal("folder"), folder: objectName, ...fileFormat }),
  z.object({
    kind: z.enum(["postgres", "sqlserver"]),
    connection: z.string(),
    selection: z.union([z.object({ table: z.string() }), z.object({ query: z.string() })]),
  }),
  z.object({
    kind: z.literal("postgres_cdc"),
    connection: z.string(),
    table: z.string(),
    batchIntervalMicroseconds: z.number(),
  }),
  z.object({
    kind: z.literal("http"),
    url: z.string(),
    headers: z.record(z.string(), z.string()),
    rows: texts,
    paging: paging.optional(),
    cursorParameter: z.string().optional(),
    rateLimit: z.object({ text: z.string(), microsecondsApart: z.number() }).optional(),
    retries: z.number(),
  }),
  z.object({ kind: z.literal("command"), command: texts }),
]);

const cursor = z.object({
  column: z.string(),
  start: z.string().optional(),
  batchSize: z.number().optional(),
  lookback: z.union([z.object({ microseconds: z.number() }), z.object({ amount: z.string() })]).optional(),
});

export const sourceBody = z.object({
  kind: z.literal("source"),
  source,
  cursor: cursor.optional(),
  replaceKey: texts.optional(),
  minimumRows: z.number().optional(),
  allowEmpty: z.boolean(),
});

export function sourceBodyFromStored({ source, ...body }: Stored<typeof sourceBody>): SourceBody {
  if (!("selection" in source)) return { ...body, source };
  const { selection: extract, ...database } = source;
  return { ...body, source: { ...database, extract } };
}

export function sourceBodyToStored({ source, ...body }: SourceBody): Stored<typeof sourceBody> {
  if (!("extract" in source)) return { ...body, source };
  const { extract: selection, ...database } = source;
  return { ...body, source: { ...database, selection } };
}
