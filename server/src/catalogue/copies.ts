import type { Instant } from "../estate/instant";
import { WEAVER_TABLES } from "./format";
import type { AnyChange, AnyRow, AnyTable, Store } from "./store";
import { required } from "./weaver-tables";

/** A table of schema `_` as authored SQL should see it. */
export interface CatalogueCopy {
  readonly table: AnyTable;
  /** It only grows during a run, so an engine may copy just what is new. The last row with a key is the true one. */
  readonly journal: readonly AnyRow[];
}

/** `_.Run` is in no catalogue. It has one row, for the run that reads it. */
export const RUN: AnyTable = {
  schema: "_",
  name: "Run",
  key: [],
  columns: { runId: required("Workflow ID"), effectiveAt: required("Effective datetime", "instant") },
};

/** Reads each table of `_` when authored SQL first needs it, and keeps it in step with what this run records. */
export class CatalogueCopies {
  readonly #copies = new Map<AnyTable, Promise<CatalogueCopy>>();
  readonly #recorded = new Map<AnyTable, AnyRow[]>();

  constructor(
    private readonly catalogue: Store,
    run: { readonly runId: string; readonly effectiveAt: Instant },
  ) {
    const journal = [{ runId: run.runId, effectiveAt: run.effectiveAt }];
    this.#copies.set(RUN, Promise.resolve({ table: RUN, journal }));
  }

  /** A name that is no table of `_` is left for the engine to report. */
  of(names: Iterable<string>): Promise<CatalogueCopy[]> {
    const wanted = new Set([...names].map((name) => name.toLowerCase()));
    const tables =
      wanted.size === 0 ? [] : [RUN, ...WEAVER_TABLES].filter(({ name }) => wanted.has(name.toLowerCase()));
    return Promise.all(
      tables.map((table) => {
        const copy = this.#copies.get(table) ?? this.#read(table);
        this.#copies.set(table, copy);
        return copy;
      }),
    );
  }

  /** Hears what the run records, whether or not it has been written yet. */
  observe(changes: readonly AnyChange[]): void {
    for (const change of changes) {
      if (change.action !== "upsert") continue;
      const journal = this.#recorded.get(change.table) ?? [];
      this.#recorded.set(change.table, journal);
      journal.push(...change.rows);
    }
  }

  async #read(table: AnyTable): Promise<CatalogueCopy> {
    const [stored = []] = await this.catalogue.select([{ table }]);
    const journal = stored.concat(this.#recorded.get(table) ?? []);
    this.#recorded.set(table, journal);
    return { table, journal };
  }
}
