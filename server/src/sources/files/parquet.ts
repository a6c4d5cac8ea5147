import { groupsOf } from "../../common/group-by";
import { messageOf } from "../../common/problem";
import type { Column } from "../../estate/definition";
import { exactly, type InputFile, malformed, type Scan, type ScanContext } from "./scan";

/** Only files with the same columns share a scan: DuckDB would cast the rest to the first one's types. */
export async function scanParquet(files: readonly InputFile[], { scratch, signal }: ScanContext): Promise<Scan[]> {
  const described: { file: InputFile; columns: Column[] }[] = [];
  for (const file of files) {
    const columns = await scratch.describe(`select * from read_parquet(${exactly([file.path])})`).catch((error) => {
      signal.throwIfAborted();
      throw malformed(
        { file: file.name },
        `The file cannot be read as Parquet: ${messageOf(error).split("\n")[0]}`,
        "Check that it is whole.",
      );
    });
    described.push({ file, columns });
  }
  return groupsOf(described, ({ columns }) => JSON.stringify(columns)).map((group) => {
    const { columns } = group[0];
    // The columns are aliased, as one might clash with DuckDB's own `file_index`.
    const aliases = columns.map((_, at) => `c${at}`);
    return {
      files: group.map(({ file }) => file),
      from: `read_parquet(${exactly(group.map(({ file }) => file.path))}) as parquet(${aliases.join(", ")})`,
      columns: columns.map((column, at) => ({ ...column, value: `c${at}` })),
      typed: true,
      quotedColumns: async () => columns.filter(({ type }) => type === "VARCHAR").map(({ name }) => name),
    };
  });
}
