// The position of a source of files: which files it has loaded, and in what state.
import * as z from "zod/mini";
import { HeddleError } from "../../common/problem";
import { hashOfFile } from "./fingerprint";
import type { FoundFile } from "./listing";
import type { InputFile, ScanContext } from "./scan";
import { bytesAt, textOf } from "./text";

const entry = z.object({
  name: z.string(),
  size: z.number(),
  stamp: z.string(),
  /** Left out by a snapshot load, which does not spend the time to hash its files. */
  hash: z.optional(z.string()),
  hadRejects: z.optional(z.literal(true)),
});

const stored = z.object({ files: z.array(entry), consumed: z.boolean() });

export type LedgerEntry = z.infer<typeof entry>;

export class Ledger {
  constructor(
    readonly entries: ReadonlyMap<string, LedgerEntry> = new Map(),
    /** Whether `after load` has ever been due to remove a file, so the table may hold the only copy of its rows. */
    readonly consumed = false,
  ) {}

  /** A position that another kind of source wrote gives an empty ledger. */
  static from(position: string | null): Ledger {
    const { data } = stored.safeParse(position?.startsWith("{") ? JSON.parse(position) : null);
    return new Ledger(new Map(data?.files.map((each) => [each.name, each])), data?.consumed);
  }

  with(entries: readonly LedgerEntry[]): Ledger {
    return new Ledger(new Map([...this.entries, ...entries.map((each) => [each.name, each] as const)]), this.consumed);
  }

  only(names: ReadonlySet<string>): Ledger {
    return new Ledger(new Map([...this.entries].filter(([name]) => names.has(name))), this.consumed);
  }

  consuming(): Ledger {
    return new Ledger(this.entries, true);
  }

  position(): string {
    return JSON.stringify({ files: [...this.entries.values()], consumed: this.consumed });
  }
}

export interface Arrivals {
  /** The new and changed files, which must be read. */
  readonly files: readonly InputFile[];
  /** A ledger entry for each of `files`, then one for each file that was touched or renamed but has the same bytes. */
  readonly entries: readonly LedgerEntry[];
}

export interface ArrivalRules extends Pick<ScanContext, "format" | "signal"> {
  /** Whether a row that is read twice would be in the table twice. */
  readonly appends: boolean;
  /** Whether `after load` removes loaded files, so that a file with a known name is a new delivery. */
  readonly consumes: boolean;
}

/** A file's size, modification time and hash. The stamp's last part, the ctime, is dropped as a rename changes it. */
function identityAcrossRename({ stamp, hash }: Pick<LedgerEntry, "stamp" | "hash">): string {
  return `${stamp.slice(0, stamp.lastIndexOf(":"))} ${hash}`;
}

/** The files that are new, or whose bytes have changed. A file that was only renamed is neither. */
export async function arrivals(found: readonly FoundFile[], ledger: Ledger, rules: ArrivalRules): Promise<Arrivals> {
  const files: InputFile[] = [];
  const entries: LedgerEntry[] = [];
  const touched: LedgerEntry[] = [];
  const names = new Set(found.map(({ name }) => name));
  const gone = rules.consumes ? [] : [...ledger.entries.values()].filter(({ name }) => !names.has(name));
  const departed = new Map(gone.map((each) => [identityAcrossRename(each), each]));
  for (const file of found) {
    const { name, size, stamp } = file;
    const known = ledger.entries.get(name);
    // An empty file has probably just been created, and a later load will pick it up.
    if (known?.stamp === stamp || size === 0) continue;
    const hash = await hashOfFile(file, rules.signal);
    const earlier = known ?? departed.get(identityAcrossRename({ stamp, hash }));
    if (earlier?.hash === hash) {
      touched.push({ ...earlier, name, stamp });
      continue;
    }
    const linesLoaded = known && rules.appends ? await linesAlreadyLoaded(file, known, rules) : undefined;
    files.push({ ...file, linesLoaded });
    entries.push({ name, size, stamp, hash, hadRejects: linesLoaded ? known?.hadRejects : undefined });
  }
  return { files, entries: [...entries, ...touched] };
}

/**
 * How many lines of a changed file an earlier load appended. Rows with no key cannot be matched with loaded rows, so
 * the file may only gain whole lines. Undefined if `after load` makes the file a new delivery.
 */
async function linesAlreadyLoaded(
  file: FoundFile,
  known: LedgerEntry,
  rules: ArrivalRules,
): Promise<number | undefined> {
  const before = { ...file, size: known.size };
  if (file.size > known.size && (await hashOfFile(before, rules.signal)) === known.hash) {
    let [lineEnds, last] = [0, ""];
    for await (const piece of textOf(before, rules.format.encoding, rules.signal)) {
      lineEnds += (piece.match(/\r\n?|\n/g)?.length ?? 0) - Number(last === "\r" && piece.startsWith("\n"));
      last = piece.at(-1) ?? last;
    }
    if (/[\r\n]/.test(last)) return lineEnds;
    if (/^\0?[\r\n]/.test(bytesAt(file.path, known.size, 2).toString("latin1"))) return lineEnds + 1;
  }
  if (rules.consumes && !known.hadRejects) return undefined;
  throw new HeddleError({
    code: "file_rewritten",
    message: "The file was rewritten after its rows were appended, so reading it again could double them.",
    help: `Give new rows a new file name, or give the table a \`Primary key\` or \`Replace key\`${rules.consumes ? "" : ", or load it with --reload"}.`,
    place: { file: file.name },
  });
}
