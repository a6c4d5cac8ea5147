import type { PlanNode } from "../plan/plan";
import { now } from "../run/clock";
import type { Ledger } from "../run/ledger";
import type { Outcome } from "../run/outcome";
import { BatchWriter } from "./batch-writer";
import type { CatalogueCopies } from "./copies";
import { stepRow } from "./executions";
import { STEP } from "./heddle-tables";
import { type Recording, rowsAfter, rowsBefore } from "./load-rows";
import { type AnyChange, change, from, read, type Store } from "./store";
import { livingWorkers, type Worker } from "./workers";

/** How long rows wait for company on their way to a catalogue that Weaver installed. */
const REMOTE_LINGER_MILLISECONDS = 3000;

/** Reads the outcomes of a run's steps as they appear, each once. */
class StepNews {
  private readonly known = new Set<number>();

  constructor(
    private readonly records: Store,
    private readonly runId: string,
  ) {}

  /** For a step whose outcome the reader has anyway. */
  ignore(position: number): void {
    this.known.add(position);
  }

  async read(): Promise<Map<number, Outcome>> {
    const { records, runId } = this;
    const { all } = await read(records, { all: from(STEP, { fields: ["position", "status"], where: { runId } }) });
    const position = all
      .filter((step) => !["waiting", "running", "interrupted"].includes(step.status) && !this.known.has(step.position))
      .map((step) => step.position);
    if (position.length === 0) return new Map();
    const { ended } = await read(records, {
      ended: from(STEP, { fields: ["position", "outcome"], where: { runId, position } }),
    });
    for (const step of ended) this.known.add(step.position);
    return new Map(ended.map((step) => [step.position, JSON.parse(step.outcome ?? "null")]));
  }
}

/** A worker's record of a run: steps and leases in `_heddle`, and Weaver's rows in `_`. */
export class StepLedger implements Ledger {
  readonly steps: StepNews;
  private readonly catalogue: BatchWriter;
  private hadCompany = false;

  constructor(
    private readonly recording: Recording,
    private readonly worker: Worker,
    catalogue: Store,
    private readonly copies?: CatalogueCopies,
  ) {
    this.steps = new StepNews(worker.records, recording.runId);
    this.catalogue =
      catalogue === worker.records ? worker.writer : new BatchWriter(catalogue, REMOTE_LINGER_MILLISECONDS);
  }

  async claim(position: number, signal: AbortSignal): Promise<boolean> {
    const { worker, recording } = this;
    const node = this.nodeAt(position);
    const set = { status: "running", workerId: worker.id, startedAt: now() };
    const where = { runId: recording.runId, position, status: ["waiting", "interrupted"] };
    const [taken, leased] = await worker.writer.write([
      change({ action: "update", table: STEP, set, where }),
      worker.claiming([leaseOf(node)]),
    ]);
    if (!taken) {
      if (leased) await worker.writer.write([worker.releasing(leaseOf(node))]);
      return false;
    }
    if (!leased) await worker.acquire([leaseOf(node)], signal);
    const rows = rowsBefore(recording, node, now());
    this.copies?.observe(rows);
    if (rows.length > 0) await this.catalogue.write(rows);
    return true;
  }

  settle(position: number, outcome: Outcome): void {
    this.steps.ignore(position);
    this.record(position, outcome, [this.worker.releasing(leaseOf(this.nodeAt(position)))]);
  }

  /** Records a node that no worker started. */
  forgo(position: number, outcome: Outcome): void {
    this.record(position, outcome, []);
  }

  async news(waiting: boolean): Promise<ReadonlyMap<number, Outcome>> {
    const { worker, recording } = this;
    worker.assertStanding();
    const workers = await livingWorkers(worker.records);
    this.hadCompany ||=
      waiting || workers.some(({ runId, workerId }) => runId === recording.runId && workerId !== worker.id);
    return this.hadCompany ? this.steps.read() : new Map();
  }

  async flush(): Promise<void> {
    await this.catalogue.flush();
    await this.worker.writer.flush();
  }

  private record(position: number, outcome: Outcome, more: readonly AnyChange[]): void {
    const { worker, recording } = this;
    const node = this.nodeAt(position);
    const rows = rowsAfter(recording, node, outcome);
    const step = [
      change({ action: "upsert", table: STEP, rows: [stepRow(recording.runId, position, node, outcome, worker)] }),
      ...more,
    ];
    this.copies?.observe(rows);
    if (this.catalogue === worker.writer) {
      void worker.writer.queue([...rows, ...step]);
    } else {
      // A step is done only once its bookmark is, or a resume would pass over it. A failure shows at the flush.
      this.catalogue.queue(rows).then(
        () => void worker.writer.queue(step),
        () => {},
      );
    }
  }

  private nodeAt(position: number): PlanNode {
    const node = this.recording.plan.nodes[position];
    if (!node) throw new RangeError(`The plan has no node ${position}.`);
    return node;
  }
}

/** A load's lease is on its object's logical ID, which a build takes too. */
function leaseOf(node: PlanNode): string {
  return node.subject?.id ?? node.id;
}
