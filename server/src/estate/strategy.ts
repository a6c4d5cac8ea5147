// How a load changes the contents of its table or Folder.
// Each strategy's changes and gates are in `load/strategies.ts`.

/** Named as in `--events jsonl`. A Folder's strategy is `snapshot` or `merge`, with a file's path as the key. */
export type Strategy = "snapshot" | "merge" | "delete_insert" | "append";

export interface StrategyFacts {
  /** Whether each load reads the whole input, rather than only what is new since a bookmark or a position. */
  readonly readsWholeInput: boolean;
  /** Whether a row stays in the table after it leaves the input. The table may then hold the only copy. */
  readonly keepsAbsentRows: boolean;
  /** Whether a later row replaces an earlier row with the same key. */
  readonly laterRowWins: boolean;
  /** Whether a row that is read twice would be in the table twice. */
  readonly doublesRepeatedRows: boolean;
}

const FACTS: Readonly<Record<Strategy, StrategyFacts>> = {
  snapshot: { readsWholeInput: true, keepsAbsentRows: false, laterRowWins: false, doublesRepeatedRows: false },
  merge: { readsWholeInput: false, keepsAbsentRows: true, laterRowWins: true, doublesRepeatedRows: false },
  delete_insert: { readsWholeInput: false, keepsAbsentRows: true, laterRowWins: false, doublesRepeatedRows: false },
  append: { readsWholeInput: false, keepsAbsentRows: true, laterRowWins: false, doublesRepeatedRows: true },
};

export function factsOf({ strategy }: { readonly strategy: Strategy }): StrategyFacts {
  return FACTS[strategy];
}
