import { HeddleError } from "../estate/problem";
import type { Source } from "../estate/source";
import type { SourceReader } from "./source";

/** Each reader is imported when it is first needed, with whatever driver it uses. */
export async function readerOf(source: Source): Promise<SourceReader> {
  switch (source.kind) {
    case "files":
    case "folder":
      return new (await import("./files/reader")).FilesReader(source);
    default:
      throw new HeddleError({ code: "source_unsupported", message: `Heddle cannot read a ${source.kind} source.` });
  }
}
