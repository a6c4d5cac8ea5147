import { HeddleError } from "../common/problem";

export function notReadOnly(): HeddleError {
  return new HeddleError({
    code: "query_not_read_only",
    message: "`heddle query` runs one query, which may only read.",
    help: "To change a table, change its document and load it.",
  });
}
