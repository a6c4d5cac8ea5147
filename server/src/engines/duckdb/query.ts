import {
  DuckDBDecimalValue,
  type DuckDBValueConverter,
  type Json,
  JsonDuckDBValueConverter,
  StatementType,
} from "@duckdb/node-api";
import { exactNumber } from "../../estate/exact-number";
import { HeddleError } from "../../estate/problem";
import type { QueryResult } from "../../load/session";
import type { Connection } from "./connection";

const READING_STATEMENTS = [StatementType.SELECT, StatementType.EXPLAIN];

const exactJson: DuckDBValueConverter<Json> = (value, type) => {
  if (typeof value === "bigint" || value instanceof DuckDBDecimalValue) return exactNumber(String(value));
  // The driver would spell an interval as an object of its parts.
  if (value !== null && String(type) === "INTERVAL") return String(value);
  return JsonDuckDBValueConverter(value, type, exactJson);
};

/** The files are attached read-only, but a statement such as COPY or ATTACH could still write another. */
export async function readOnlyQuery(connection: Connection, sql: string): Promise<QueryResult> {
  const result = await connection.interruptible(async () => {
    const statements = await connection.native.extractStatements(sql);
    for (let at = 0; ; at++) {
      const statement = await statements.prepare(at);
      const last = at === statements.count - 1;
      // DuckDB expands PIVOT into the CREATE of a temporary type and then a query.
      const expanded = statement.statementType === StatementType.CREATE && !/\bcreate\b/i.test(sql);
      const analysing =
        statement.statementType === StatementType.EXPLAIN && /\banaly[sz]e\b(?!\W*(select|from|with)\b)/i.test(sql);
      if (last ? !READING_STATEMENTS.includes(statement.statementType) || analysing : !expanded) return undefined;
      if (last) return statement.stream();
      await statement.run();
    }
  });
  if (!result) {
    throw new HeddleError({
      code: "query_not_read_only",
      message: "`heddle query` runs one query, which may only read.",
      help: "To change a table, change its document and load it.",
    });
  }
  const names = result.deduplicatedColumnNames();
  async function* rows(): AsyncGenerator<(Json | null)[][]> {
    for (;;) {
      const chunk = await connection.interruptible(async () => result?.fetchChunk());
      if (!chunk?.rowCount) return;
      yield chunk.convertRows(exactJson);
    }
  }
  return { columns: names.map((name, at) => ({ name, type: String(result.columnType(at)) })), rows: rows() };
}
