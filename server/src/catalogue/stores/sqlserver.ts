// A catalogue in a T-SQL database.

import { slicesOf } from "../../common/group-by";
import { HeddleError } from "../../common/problem";
import type { TdsConnection, TdsValue } from "../../network/tds/connection";
import { failedWith, TdsError } from "../../network/tds/errors";
import type { Platform } from "../../network/tds/platform";
import type { TdsPool } from "../../network/tds/pool";
import { createSchema } from "../../sql/tsql";
import { now } from "../../system/clock";
import {
  type AnyChange,
  type AnyRow,
  latestRows,
  type Store,
  type StoredValue,
  type Table,
  type TableRead,
} from "../store";
import { AS_DEFINED, changeStatements, createTable, type Layout, selectStatement } from "./sqlserver-statements";

const ROWS_IN_A_STATEMENT = 1000;
const CHARACTERS_IN_A_BATCH = 2_000_000;

/** Error numbers for a duplicate key and for an existing table or schema. They mean that another process won a race. */
const LOST_RACE = new Set([2627, 2601, 2714]);

const COLUMNS = `select TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME from INFORMATION_SCHEMA.COLUMNS
  where TABLE_SCHEMA in ('_', '_heddle')`;

export class TdsStore implements Store {
  private layout: Layout = AS_DEFINED;

  /** The store closes `pool` when it is closed. `label` names the database in messages. */
  constructor(
    private readonly pool: TdsPool,
    private readonly platform: Platform,
    private readonly label: string,
  ) {}

  async create(tables: readonly Table<AnyRow>[]): Promise<void> {
    const schemas = [...new Set(tables.map(({ schema }) => schema))];
    const sql = [...schemas.map(createSchema), ...tables.map((table) => createTable(table, this.platform))].join("\n");
    await this.write((connection) => connection.query(sql), true);
  }

  async select(tableReads: readonly TableRead<AnyRow>[]): Promise<AnyRow[][]> {
    if (tableReads.length === 0) return [];
    try {
      return await this.selectRows(tableReads).catch(async (error) => {
        if (!failedWith(error, "refused") || error.problems[0].code !== "sql_error") throw error;
        // An older catalogue may lack a column. Listing the columns only after an error saves other catalogues a query.
        this.layout = await this.readLayout(tableReads);
        return this.selectRows(tableReads);
      });
    } catch (error) {
      throw this.explained(error, "read");
    }
  }

  async apply(changes: readonly AnyChange[]): Promise<number[]> {
    const stamp = now();
    const counts = changes.map(() => 0);
    const batches = [""];
    for (const [at, change] of changes.entries()) {
      for (const statement of piecesOf(change).flatMap((piece) => changeStatements(piece, stamp, this.platform))) {
        if ((batches.at(-1)?.length ?? 0) > CHARACTERS_IN_A_BATCH) batches.push("");
        batches[batches.length - 1] += `${statement}; select ${at}, @@rowcount;\n`;
      }
    }
    if (batches[0] === "") return counts;

    const mayRace = changes.some(({ action }) => action === "claim" || action === "upsert");
    const results = await this.write(async (connection) => {
      const answers = [];
      for (const batch of batches) answers.push(await connection.query(batch));
      return answers.flat();
    }, mayRace);
    for (const [at, count] of results.flatMap(({ rows }) => rows.map((row) => row.map(Number)))) {
      if (at !== undefined) counts[at] = (counts[at] ?? 0) + (count ?? 0);
    }
    return counts;
  }

  close(): Promise<void> {
    return this.pool.close();
  }

  private async selectRows(tableReads: readonly TableRead<AnyRow>[]): Promise<AnyRow[][]> {
    const statements = tableReads.map((tableRead) => selectStatement(tableRead, this.layout, this.platform));
    // On Fabric a transaction reads one snapshot, so a build that is under way is seen whole or not at all.
    const sql = `begin transaction;\n${statements.join("\n")}\ncommit transaction;`;
    const results = await this.pool.read((connection) => connection.query(sql));
    return tableReads.map(({ table, fields = Object.keys(table.columns) }, at) =>
      (results[at]?.rows ?? []).map((values) => rowOf(table, fields, values)),
    );
  }

  private async readLayout(tableReads: readonly TableRead<AnyRow>[]): Promise<Layout> {
    const { rows } = await this.pool.read((connection) => connection.last(COLUMNS));
    const keyOf = (...parts: readonly unknown[]): string => JSON.stringify(parts).toLowerCase();
    const tables = new Set(rows.map(([schema, table]) => keyOf(schema, table)));
    const columns = new Map(rows.map((row) => [keyOf(...row), String(row[2])]));
    const layout: Layout = (table, field) => {
      if (!tables.has(keyOf(table.schema, table.name))) return AS_DEFINED(table, field);
      const { name, formerName } = table.columns[field] ?? {};
      const actual = (column?: string): string | undefined => columns.get(keyOf(table.schema, table.name, column));
      return actual(name) ?? actual(formerName);
    };
    for (const { table } of tableReads) {
      const missing = table.key.find((field) => layout(table, field) === undefined);
      if (missing === undefined) continue;
      throw new HeddleError({
        code: "catalogue_incompatible",
        message: `${this.label} is not a catalogue that Heddle can read: ${table.schema}.${table.name} has no column "${AS_DEFINED(table, missing)}".`,
        help: "Check the estate's `catalogue`. Heddle reads its own catalogues, and those of Weaver 0.10 and 0.11.",
      });
    }
    return layout;
  }

  private async write<Result>(work: (connection: TdsConnection) => Promise<Result>, mayRace: boolean): Promise<Result> {
    const attempt = (connection: TdsConnection): Promise<Result> =>
      work(connection).catch((error) => {
        const raced = mayRace && failedWith(error, "refused") && LOST_RACE.has(error.sent?.number ?? 0);
        throw raced ? new TdsError("conflict", error.problems[0], error.sent) : error;
      });
    return this.pool.transaction(attempt, { repeatable: true }).catch((error) => {
      throw this.explained(error, "written");
    });
  }

  private explained(error: unknown, verb: string): unknown {
    if (!(error instanceof TdsError)) return error;
    return error.reworded({ message: `The catalogue in ${this.label} could not be ${verb}. ${error.message}` });
  }
}

function rowOf(table: Table<AnyRow>, fields: readonly string[], values: readonly TdsValue[]): AnyRow {
  const row: Record<string, StoredValue> = {};
  for (const [at, field] of fields.entries()) {
    const value = values[at] as StoredValue;
    row[field] = value !== null && table.columns[field]?.type === "integer" ? Number(value) : value;
  }
  return row;
}

/** Splits a change into pieces that each fit one statement. No piece is empty. */
function piecesOf(change: AnyChange): AnyChange[] {
  if (change.action === "update") return [change];
  if (change.action === "delete") {
    const named = change.matches.filter((match) => Object.keys(match).length > 0);
    return slicesOf(named, ROWS_IN_A_STATEMENT).map((matches) => ({ ...change, matches }));
  }
  if (change.action === "insert")
    return slicesOf(change.rows, ROWS_IN_A_STATEMENT).map((rows) => ({ ...change, rows }));
  // One statement cannot write a key twice, so keep the last upsert of each key, or the first claim.
  const inOrder = change.action === "upsert" ? change.rows : change.rows.toReversed();
  return slicesOf(latestRows(change.table, inOrder), ROWS_IN_A_STATEMENT).map((rows) => ({ ...change, rows }));
}
