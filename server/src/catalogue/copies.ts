import type { Instant } from "../common/instant";
import { WEAVER_TABLES } from "./format";
import type { AnyChange, AnyRow, AnyTable, Store } from "./store";
import { required } from "./weaver/tables";

/** A table of schema `_` as authored SQL should see it. */
export interface CatalogueCopy {
  readonly table: AnyTable;
  /** What the catalogue holds, in pages. An engine that can read the catalogue in place never asks. */
  stored(): AsyncIterable<readonly AnyRow[]>;
  /** What this run has recorded on top. It only grows, and the last row with a key is the true one. */
  readonly journal: readonly AnyRow[];
}

/** `_.Run` is in no catalogue. It has one row, for the run that reads it. */
export const RUN: AnyTable = {
  schema: "_",
  name: "Run",
  key: [],
  columns: { runId: required("Workflow ID"), effectiveAt: required("Effective datetime", "instant") },
};

/** Gives authored SQL the tables of `_` that it needs, in step with what this run records. */
export class CatalogueCopies {
  private readonly journals = new Map<AnyTable, AnyRow[]>();

  constructor(
    private readonly catalogue: Store,
    run: { readonly runId: string; readonly effectiveAt: Instant },
  ) {
    this.journalOf(RUN).push({ runId: run.runId, effectiveAt: run.effectiveAt });
  }

  /** A name that is no table of `_` is left for the engine to report. */
  of(names: Iterable<string>): CatalogueCopy[] {
    const wanted = new Set([...names].map((name) => name.toLowerCase()));
    return [RUN, ...WEAVER_TABLES]
      .filter(({ name }) => wanted.has(name.toLowerCase()))
      .map((table) => ({ table, stored: () => this.stored(table), journal: this.journalOf(table) }));
  }

  /** Hears what the run records, whether or not it has been written yet. */
  observe(changes: readonly AnyChange[]): void {
    for (const change of changes) if (change.action === "upsert") this.journalOf(change.table).push(...change.rows);
  }

  private journalOf(table: AnyTable): AnyRow[] {
    const journal = this.journals.get(table) ?? [];
    this.journals.set(table, journal);
    return journal;
  }

  private async *stored(table: AnyTable): AsyncIterable<readonly AnyRow[]> {
    if (table !== RUN) yield* this.catalogue.scan?.(table) ?? (await this.catalogue.select([{ table }]));
  }
}
