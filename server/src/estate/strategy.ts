// How a load changes what its table or Folder already holds. `load/strategies.ts` has each one's changes and gates.

/** In the words of `--events jsonl`. A Folder is a `snapshot` or a `merge`, and its key is a file's path. */
export type Strategy = "snapshot" | "merge" | "delete_insert" | "append";

export interface StrategyFacts {
  /** Whether each load is given the whole input. Otherwise it is given what is new since a bookmark or a position. */
  readonly readsWholeInput: boolean;
  /** Whether a row stays when the input no longer has it. The table may then be its only home. */
  readonly keepsAbsentRows: boolean;
  /** Whether a later version of a row takes the place of the one with the same key. */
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
