import {
  DuckDBDecimalValue,
  type DuckDBValueConverter,
  type Json,
  JsonDuckDBValueConverter,
  StatementType,
} from "@duckdb/node-api";
import { exactNumber } from "../../common/exact-number";
import type { QueryResult } from "../../ports/session";
import { notReadOnly } from "../not-read-only";
import type { Connection } from "./connection";

/** EXPLAIN ANALYZE runs what it explains. */
const ANALYSES_OTHER_THAN_QUERY = /\banaly[sz]e\b(?!\W*(select|from)\b)/i;

const exactJson: DuckDBValueConverter<Json> = (value, type) => {
  if (typeof value === "bigint" || value instanceof DuckDBDecimalValue) return exactNumber(String(value));
  // The driver would spell an interval as an object of its parts.
  if (value !== null && String(type) === "INTERVAL") return String(value);
  return JsonDuckDBValueConverter(value, type, exactJson);
};

/** Refuses anything but one query. The files are attached read-only, but COPY or ATTACH could write other files. */
export async function readOnlyQuery(connection: Connection, sql: string): Promise<QueryResult> {
  const result = await connection.interruptible(async () => {
    const statements = await connection.native.extractStatements(sql);
    if (statements.count !== 1) return undefined;
    const statement = await statements.prepare(0);
    switch (statement.statementType) {
      case StatementType.SELECT:
        return statement.stream();
      case StatementType.EXPLAIN:
        return ANALYSES_OTHER_THAN_QUERY.test(sql) ? undefined : statement.stream();
      case StatementType.MULTI:
        // Any statement with a PIVOT has this type. Brackets accept only a query, so they reject any write.
        return connection.native.run(`select * from (${sql.replace(/;\s*$/, "")}\n)`);
      default:
        return undefined;
    }
  });
  if (!result) throw notReadOnly();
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
