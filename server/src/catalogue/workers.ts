// Who is at work on an estate, and what each holds. A worker that dies is noticed, and loses what it held.
import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { type Instant, millisecondsBetween } from "../common/instant";
import { HeddleError } from "../common/problem";
import { now } from "../system/clock";
import { isRunning } from "../system/processes";
import { BatchWriter } from "./batch-writer";
import { LEASE, STEP, WORKER, type WorkerRow } from "./heddle-tables";
import { type AnyChange, change, from, read, type Store } from "./store";

const HEARTBEAT_MILLISECONDS = 5000;
/** Well above a pause for a busy machine, and the difference between two machines' clocks. */
const SILENCE_MILLISECONDS = 90_000;
export const POLL_MILLISECONDS = 250;

/** A UUID as 32 hex digits. */
export function newId(): string {
  return randomUUID().replaceAll("-", "");
}

/** This process's own. Their heartbeats are late after Ctrl-Z or a laptop's sleep, and yet they are plainly alive. */
const enrolledHere = new Set<string>();

export function isAlive({ workerId, host, processId, seenAt }: WorkerRow): boolean {
  if (enrolledHere.has(workerId)) return true;
  if (host === hostname() && !isRunning(processId)) return false;
  return millisecondsBetween(seenAt, now()) < SILENCE_MILLISECONDS;
}

/** However a worker goes, the steps that it leaves unfinished are there for others to take. */
function departure({ runId, workerId }: Pick<WorkerRow, "runId" | "workerId">): AnyChange[] {
  const where = { runId, workerId, status: "running" };
  return [
    change({ action: "update", table: STEP, set: { status: "interrupted" }, where }),
    change({ action: "delete", table: LEASE, matches: [{ holder: workerId }] }),
    change({ action: "delete", table: WORKER, matches: [{ workerId }] }),
  ];
}

/** Frees whatever dead workers held, and gives the living. */
export async function livingWorkers(records: Store): Promise<WorkerRow[]> {
  const { workers } = await read(records, { workers: from(WORKER) });
  const dead = workers.filter((worker) => !isAlive(worker));
  if (dead.length === 0) return workers;
  await records.apply(dead.flatMap(departure));
  return workers.filter((worker) => !dead.includes(worker));
}

/** This process, as a worker. */
export class Worker {
  readonly id = newId();
  readonly writer: BatchWriter;
  private readonly heartbeat = setInterval(() => void this.beat(), HEARTBEAT_MILLISECONDS).unref();
  private presumedDead = false;

  /** No row that the worker writes to a target is stamped before `since`. */
  private constructor(
    readonly records: Store,
    private readonly runId: string,
    private readonly since: Instant,
  ) {
    this.writer = new BatchWriter(records, 50);
    enrolledHere.add(this.id);
  }

  static async enrol(records: Store, runId: string, since: Instant): Promise<Worker> {
    const worker = new Worker(records, runId, since);
    const row = { workerId: worker.id, runId, host: hostname(), processId: process.pid, seenAt: now() };
    await worker.writer.write([change({ action: "insert", table: WORKER, rows: [row] })]);
    return worker;
  }

  /** Throws if others took this worker for dead, as they may now be doing its work. */
  assertStanding(): void {
    if (!this.presumedDead) return;
    const message = "This process was silent for so long that others took over its work.";
    throw new HeddleError(
      { code: "worker_presumed_dead", message, help: "Run the command again." },
      { retryable: true },
    );
  }

  claiming(subjects: readonly string[]): AnyChange {
    const rows = subjects.map((subject) => ({ subject, holder: this.id, since: this.since }));
    return change({ action: "claim", table: LEASE, rows });
  }

  releasing(subject: string): AnyChange {
    return change({ action: "delete", table: LEASE, matches: [{ subject, holder: this.id }] });
  }

  /** Waits until it holds every subject. */
  async acquire(subjects: readonly string[], signal: AbortSignal): Promise<void> {
    for (let wanted = subjects.length; wanted > 0; ) {
      const [claimed = 0] = await this.writer.write([this.claiming(subjects)]);
      wanted -= claimed;
      if (wanted === 0) return;
      await livingWorkers(this.records);
      await sleep(POLL_MILLISECONDS, undefined, { signal });
    }
  }

  async leave(): Promise<void> {
    if (!enrolledHere.delete(this.id)) return;
    clearInterval(this.heartbeat);
    await this.writer.write(departure({ runId: this.runId, workerId: this.id }));
  }

  private async beat(): Promise<void> {
    const beat = change({ action: "update", table: WORKER, set: { seenAt: now() }, where: { workerId: this.id } });
    const [found] = await this.writer.write([beat]).catch(() => []);
    this.presumedDead ||= found === 0;
  }
}
