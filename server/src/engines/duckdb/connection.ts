import type { DuckDBConnection, DuckDBMaterializedResult } from "@duckdb/node-api";
import { textDecoder } from "@duckdb/node-api/lib/vectors/dataAccessors.js";
import type { Column } from "../../estate/definition";
import { EXIT } from "../../run/outcome";
import type { Cell } from "../../sources/source";
import { duckDbError } from "./errors";

/** An interrupt that arrives before its query has begun is lost, so it is repeated. */
const INTERRUPT_EVERY_MILLISECONDS = 20;

// The driver decodes every string with `textDecoder`, which would drop a leading U+FEFF as a byte-order mark.
const exactDecoder = new TextDecoder("utf-8", { ignoreBOM: true });
textDecoder.decode = exactDecoder.decode.bind(exactDecoder);

let queriesUnderWay = 0;

// Node waits for its threads as it exits, and a query stuck in a read never ends. Only a signal ends that wait.
process.once("exit", (code) => {
  if (code === EXIT.interrupted && queriesUnderWay > 0)
    process.removeAllListeners("SIGINT").kill(process.pid, "SIGINT");
});

/** A DuckDB connection that stops when its signal aborts, and whose failures are `HeddleError`s. */
export class Connection {
  constructor(
    readonly native: DuckDBConnection,
    private readonly signal?: AbortSignal,
  ) {}

  async interruptible<Result>(work: () => Promise<Result>): Promise<Result> {
    const { signal } = this;
    signal?.throwIfAborted();
    let timer: NodeJS.Timeout | undefined;
    const interrupt = (): void => {
      timer = setInterval(() => this.native.interrupt(), INTERRUPT_EVERY_MILLISECONDS);
    };
    signal?.addEventListener("abort", interrupt);
    queriesUnderWay++;
    try {
      return await work();
    } catch (error) {
      signal?.throwIfAborted();
      throw duckDbError(error);
    } finally {
      queriesUnderWay--;
      signal?.removeEventListener("abort", interrupt);
      clearInterval(timer);
    }
  }

  /** Runs one or more statements, and gives the last one's result. */
  execute(sql: string, parameters?: string[]): Promise<DuckDBMaterializedResult> {
    return this.interruptible(() => this.native.run(sql, parameters));
  }

  async run(sql: string, parameters?: string[]): Promise<void> {
    (await this.execute(sql, parameters)).closeSync();
  }

  async rows(sql: string): Promise<Cell[][]> {
    const result = await this.execute(sql);
    // The result is already in memory, so it is read synchronously instead of queueing for the thread pool.
    const rows = Array.from({ length: result.chunkCount }, (_, at) => result.getChunk(at).getRows()).flat();
    result.closeSync();
    return rows.map((row) => row.map((value) => (value === null ? null : String(value))));
  }

  /** `before` holds statements to run first, in the same call. */
  async describe(query: string, before = ""): Promise<Column[]> {
    const rows = await this.rows(`${before}describe ${query}`);
    return rows.map(([name, type]) => ({ name: name ?? "", type: type ?? "" }));
  }

  async transaction(statements: readonly string[]): Promise<void> {
    if (statements.length < 2) return this.run(statements[0] ?? "select 1");
    try {
      await this.run(`begin;\n${statements.join("\n;")}\n;commit`);
    } catch (error) {
      await this.rollBack();
      throw error;
    }
  }

  /** A failed commit has already rolled back, so there may be no transaction left. */
  async rollBack(): Promise<void> {
    await this.native.run("rollback").catch(() => {});
  }

  close(): void {
    this.native.closeSync();
  }
}
