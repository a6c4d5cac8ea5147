import type { Source } from "../estate/source";
import type { SourceReader } from "./source";

/** Each reader is imported when it is first needed, with whatever driver it uses. */
export async function readerOf(source: Source): Promise<SourceReader> {
  switch (source.kind) {
    case "files":
    case "folder":
      return new (await import("./files/reader")).FilesReader(source);
    case "postgres":
      return (await import("./postgres/reader")).postgresReader(source);
    case "postgres_cdc":
      return (await import("./cdc/reader")).changeReader(source);
    case "sqlserver":
      return (await import("./sqlserver/reader")).sqlServerReader(source);
    case "http":
      return (await import("./http/reader")).httpReader(source);
    case "command":
      return (await import("./command")).commandReader(source);
  }
}
