// What a row of the benchmark is given, and what it hands back.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type Command, measure, type Run, type Timing } from "./measure";

export interface Bench {
  readonly seed: number;
  /** The size to use: `full`, or a tenth of it under `--quick`. */
  size(full: number): number;
  /** A new empty folder, which is removed when the benchmark ends. */
  directory(name: string): string;
}

/** What each peer took, or why it is left out. */
export type PeerTimings = Readonly<Record<string, Timing | string>>;

export interface Verdict {
  /** Such as `3.1× dbt-core (target 5×)`. */
  readonly text: string;
  /** Undefined where a missing peer or a time limit leaves it open. */
  readonly met: boolean | undefined;
}

/** One line of the table. */
export interface Figure {
  readonly work: string;
  readonly heddle: Timing | string;
  readonly peers?: PeerTimings;
  readonly verdicts?: readonly Verdict[];
}

export type Row = (bench: Bench) => Promise<Figure[]>;

export function writeFiles(root: string, files: Readonly<Record<string, string>>): void {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
}

/** npm runs its scripts from the repository's root. */
export const HEDDLE_SCRIPT = resolve("dist/heddle.js");

/** Times the built command line in a project's folder. */
export function heddle(cwd: string, args: readonly string[], env?: Command["env"]): Promise<Run> {
  return measure({ program: process.execPath, args: [HEDDLE_SCRIPT, ...args], cwd, env });
}

export function ratioText(ratio: number): string {
  return `${ratio >= 10 ? Math.round(ratio) : ratio.toFixed(2)}×`;
}

export function fastestOf(peers: PeerTimings): (Timing & { readonly peer: string }) | undefined {
  return Object.entries(peers)
    .flatMap(([peer, timing]) => (typeof timing === "string" ? [] : [{ peer, ...timing }]))
    .sort((left, right) => left.milliseconds - right.milliseconds)[0];
}

/** Whether Heddle is `target` times as fast as one peer, or as the fastest when none is named. */
export function faster(target: number, own: Timing, peers: PeerTimings, name?: string): Verdict {
  const fastest = fastestOf(name === undefined ? peers : { [name]: peers[name] ?? "" });
  if (!fastest) return { text: `${name ?? "no peer"}: not measured`, met: undefined };
  const ratio = fastest.milliseconds / own.milliseconds;
  return {
    text: `${fastest.capped ? "over " : ""}${ratioText(ratio)} ${name ?? `the fastest peer, ${fastest.peer}`} (target ${target}×)`,
    met: ratio >= target || (fastest.capped ? undefined : false),
  };
}

/** Whether `own` is at most `target` times `other`. */
export function within(target: number, own: number, other: number, what: string): Verdict {
  return { text: `${ratioText(own / other)} ${what} (target at most ${target}×)`, met: own <= other * target };
}
