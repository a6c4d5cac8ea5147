import { HeddleError } from "../../common/problem";
import type { Statement } from "../../sql/statements";
import type { Connection } from "./connection";

const SETTING = /^(?:set|reset|pragma)\s+(?:(?:global|session|local)\s+)?"?(\w+)"?\s*(=[\s\S]*|\bto\b[\s\S]*|)$/i;
/** The settings that change query results, which are set per session. Others, such as `threads`, may be global only. */
const AFFECTS_RESULTS =
  /^(default_(collation|order|null_order)|null_order|timezone|calendar|integer_division|ieee_floating_point_ops|preserve_insertion_order|old_implicit_casting|binary_as_string)$/i;
const ENDS_TRANSACTION = new Set(["commit", "end", "rollback", "abort"]);
const CHANGES_DEFAULT_SCHEMA = /^use\b|^(set|pragma)\s+(\w+\s+)?"?(schema|search_path)\b/i;

/**
 * Refuses `USE` and the like. A table name with no schema gives no dependency to order loads by, and in a reload it
 * would read the real table instead of the empty stand-in.
 */
export function refuseDefaultSchema(path: string, statements: readonly Statement[]): void {
  const found = statements.find(({ text }) => CHANGES_DEFAULT_SCHEMA.test(text));
  if (!found) return;
  throw new HeddleError({
    code: "default_schema_changed",
    message: "This statement changes the default schema, which hides the tables that the body depends on.",
    help: "Remove it, and name each table as Schema.Object.",
    place: { file: path, line: found.line },
  });
}

/**
 * Limits a body's settings to that body. DuckDB applies some settings, such as `default_order`, to every connection,
 * where they would change the results of other tables and the meaning of Heddle's own checks.
 */
export class BodySettings {
  private readonly changed = new Set<string>();
  private inTransaction = false;

  constructor(private readonly connection: Connection) {}

  async runSetup({ text, verb }: Statement): Promise<void> {
    if (verb === "begin" || verb === "start") this.inTransaction = true;
    if (ENDS_TRANSACTION.has(verb)) this.inTransaction = false;
    const [, name, assignment = ""] = SETTING.exec(text) ?? [];
    if (!name || !AFFECTS_RESULTS.test(name)) return this.connection.run(text);
    this.changed.add(name);
    return this.connection.run(`${assignment ? "set" : "reset"} session ${name} ${assignment}`);
  }

  async restore(): Promise<void> {
    // If the body left a transaction open, the load's own writes would join it and be rolled back with it.
    if (this.inTransaction) await this.connection.run("commit");
    for (const name of this.changed) await this.connection.run(`reset session ${name}`);
  }
}
