// Times a program from start to exit. Processor time and memory come from /proc, so they need Linux.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";

export interface Timing {
  readonly milliseconds: number;
  /** Of every thread and child. A busy machine disturbs it less than it does the time on the clock. */
  readonly cpuMilliseconds?: number;
  readonly peakMegabytes?: number;
  /** It was stopped at a time limit, so the true time is longer. */
  readonly capped?: boolean;
}

export interface Run extends Timing {
  readonly stdout: string;
}

export interface Command {
  readonly program: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly env?: Readonly<Record<string, string>>;
  readonly limitMilliseconds?: number;
}

const TICK_MILLISECONDS = 10;

/** A process's file in /proc, or nothing once the process has gone. */
function procFile(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    return "";
  }
}

function cpuOfEndedChildren(): number {
  const fields = procFile(process.pid, "stat").split(") ")[1]?.split(" ") ?? [];
  return (Number(fields[13]) + Number(fields[14])) * TICK_MILLISECONDS;
}

/** The most memory that a running process has had resident. */
export function peakMegabytesOf(pid: number | undefined): number | undefined {
  const kilobytes = /VmHWM:\s+(\d+)/.exec(procFile(pid ?? 0, "status"))?.[1];
  return kilobytes === undefined ? undefined : Number(kilobytes) / 1024;
}

/** The processor time that a running process's main thread has used. */
export function mainThreadMillisecondsOf(pid: number | undefined): number {
  return Number.parseInt(procFile(pid ?? 0, "schedstat"), 10) / 1e6;
}

/** Throws if the program fails. Run one at a time, as processor time is counted for all children together. */
export async function measure({ program, args, cwd, env, limitMilliseconds = 600_000 }: Command): Promise<Run> {
  const cpuBefore = cpuOfEndedChildren();
  const started = performance.now();
  // In a group of its own, so that a time limit ends its workers too.
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "pipe"],
    detached: true,
  });
  let peakMegabytes: number | undefined;
  let capped = false;
  const stop = (): unknown => child.pid && process.kill(-child.pid, "SIGKILL");
  const watch = setInterval(() => {
    peakMegabytes = peakMegabytesOf(child.pid) ?? peakMegabytes;
    if (capped || child.exitCode !== null || performance.now() - started < limitMilliseconds) return;
    capped = true;
    stop();
  }, 50);
  process.once("exit", stop);
  const output = Promise.all([text(child.stdout), text(child.stderr)]);
  const [status] = await once(child, "exit").finally(() => {
    clearInterval(watch);
    process.off("exit", stop);
  });
  const milliseconds = performance.now() - started;
  const [stdout, stderr] = await output;
  if (status !== 0 && !capped) {
    throw new Error(`${[program, ...args].join(" ")} failed:\n${stdout.slice(-1500)}${stderr.slice(-1500)}`);
  }
  const cpuMilliseconds = (!capped && cpuOfEndedChildren() - cpuBefore) || undefined;
  return { milliseconds, cpuMilliseconds, peakMegabytes, capped, stdout };
}

/** The value below which this share of the samples lie. */
export function percentile(samples: readonly number[], share: number): number {
  return samples.toSorted((left, right) => left - right)[Math.ceil(samples.length * share) - 1] ?? Number.NaN;
}

export function median<Result extends Timing>(runs: readonly Result[]): Result {
  const middle = runs.toSorted((left, right) => left.milliseconds - right.milliseconds)[runs.length >> 1];
  if (!middle) throw new RangeError("Nothing was timed.");
  return middle;
}

const MOST_REPEATS = 7;
const REPEAT_BUDGET_MILLISECONDS = 3000;

/** The median of as many runs as fit in a few seconds. */
export async function typical<Result extends Timing>(run: () => Promise<Result>): Promise<Result> {
  const first = await run();
  const repeats = Math.min(MOST_REPEATS, Math.floor(REPEAT_BUDGET_MILLISECONDS / first.milliseconds));
  const runs = [first];
  while (runs.length < repeats) runs.push(await run());
  return median(runs);
}
