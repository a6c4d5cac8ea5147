import * as z from "zod";
import { parsedJson } from "../../common/json";

const CURSOR_POSITION = z.object({
  column: z.string(),
  /** The greatest value loaded, as the source wrote it. */
  value: z.string().optional(),
  /** The columns by which a row that is read again is known. One that was added since is null in the rows held. */
  knownBy: z.array(z.string()),
});

const WITH_CURSOR = z.object({ cursor: CURSOR_POSITION, source: z.string().nullable() });

export type CursorPosition = z.infer<typeof CURSOR_POSITION>;

/** What commits with a source's rows: the reader's own note of where it is, and the cursor's. */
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
