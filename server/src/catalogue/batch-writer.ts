import { type AnyChange, type AnyRow, type AnyTable, latestRows, type Store } from "./store";

interface Entry {
  readonly changes: readonly AnyChange[];
  resolve(counts: number[]): void;
  reject(error: unknown): void;
}

/**
 * Writes changes in order, batching many into each transaction. `queue` waits `lingerMilliseconds` for more changes,
 * because on Fabric each small write makes a file and may conflict with another. After a failure, all writes fail.
 */
export class BatchWriter {
  private waiting: Entry[] = [];
  private urgent = false;
  private busy = false;
  private timer: NodeJS.Timeout | undefined;
  private failure: { error: unknown } | undefined;

  constructor(
    readonly store: Store,
    private readonly lingerMilliseconds: number,
  ) {}

  /** Writes as soon as possible. Row counts are exact only for `update` and `claim`, as other changes may be merged. */
  write(changes: readonly AnyChange[]): Promise<number[]> {
    const written = this.queue(changes);
    this.urgent = true;
    // Waiting for the current task to end lets nodes that start together share a transaction.
    queueMicrotask(() => void this.drain());
    return written;
  }

  /** Holds the changes until the next `write`, or until `lingerMilliseconds` have passed. */
  queue(changes: readonly AnyChange[]): Promise<number[]> {
    const written = new Promise<number[]>((resolve, reject) => this.waiting.push({ changes, resolve, reject }));
    // The caller may ignore this promise. The next `write` or `flush` reports the failure.
    written.catch(() => {});
    this.timer ??= setTimeout(() => void this.write([]), this.lingerMilliseconds);
    return written;
  }

  async flush(): Promise<void> {
    await this.write([]);
  }

  private async drain(): Promise<void> {
    if (this.busy) return;
    this.busy = true;
    while (this.urgent) {
      const entries = this.waiting;
      clearTimeout(this.timer);
      [this.waiting, this.urgent, this.timer] = [[], false, undefined];
      try {
        if (this.failure) throw this.failure.error;
        const { merged, places } = merge(entries);
        const counts = merged.length > 0 ? await this.store.apply(merged) : [];
        for (const [at, entry] of entries.entries())
          entry.resolve((places[at] ?? []).map((place) => counts[place] ?? 0));
      } catch (error) {
        this.failure ??= { error };
        for (const entry of entries) entry.reject(error);
      }
    }
    this.busy = false;
  }
}

/**
 * Merges each change into the previous change to the same table, where the two are compatible. `places[entry][change]`
 * is that change's index in `merged`.
 */
function merge(entries: readonly Entry[]): { merged: AnyChange[]; places: number[][] } {
  const groups: { first: AnyChange; rows: Partial<AnyRow>[] }[] = [];
  const lastFor = new Map<AnyTable, number>();
  const places = entries.map(({ changes }) =>
    changes.map((change) => {
      let place = lastFor.get(change.table) ?? -1;
      const last = groups[place];
      if (!last || !joins(last.first, change)) place = groups.push({ first: change, rows: [] }) - 1;
      lastFor.set(change.table, place);
      for (const row of rowsOf(change)) groups[place]?.rows.push(row);
      return place;
    }),
  );
  const merged = groups.map(({ first, rows }): AnyChange => {
    if (first.action === "update") return first;
    if (first.action === "delete") return { ...first, matches: rows };
    return {
      ...first,
      rows: first.action === "upsert" ? latestRows(first.table, rows as AnyRow[]) : (rows as AnyRow[]),
    };
  });
  return { merged, places };
}

function rowsOf(change: AnyChange): readonly Partial<AnyRow>[] {
  return change.action === "update" ? [] : change.action === "delete" ? change.matches : change.rows;
}

function joins(earlier: AnyChange, later: AnyChange): boolean {
  if (earlier.action !== later.action || later.action === "update" || later.action === "claim") return false;
  const fieldsOf = (change: AnyChange): string => Object.keys(rowsOf(change)[0] ?? {}).join();
  return later.action !== "delete" || fieldsOf(earlier) === fieldsOf(later);
}
