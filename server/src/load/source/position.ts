import * as z from "zod/mini";
import { parsedJson } from "../../common/json";

const CURSOR_POSITION = z.object({
  column: z.string(),
  /** The greatest value loaded, as the source wrote it. */
  value: z.optional(z.string()),
  /** The columns compared to recognise a row that is read again. Columns added later are null in older rows. */
  knownBy: z.array(z.string()),
});

const WITH_CURSOR = z.object({ cursor: CURSOR_POSITION, source: z.nullable(z.string()) });

export type CursorPosition = z.infer<typeof CURSOR_POSITION>;

/** The position that commits with a source's rows. `source` is the reader's own, in whatever form it chooses. */
export interface SourcePosition {
  readonly source: string | null;
  readonly cursor?: CursorPosition;
}

export function parsePosition(stored: string | null): SourcePosition {
  return WITH_CURSOR.safeParse(parsedJson(stored ?? "")).data ?? { source: stored };
}

export function positionText({ source, cursor }: SourcePosition): string | null {
  return cursor ? JSON.stringify({ cursor, source }) : source;
}
