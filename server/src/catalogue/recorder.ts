import { nameOfNode, type PlanNode } from "../plan/plan";
import type { Outcome } from "../run/outcome";
import type { RunRecorder } from "../run/recorder";
import { now } from "../system/clock";
import { BatchWriter } from "./batch-writer";
import type { CatalogueCopies } from "./copies";
import { stepRow } from "./executions";
import { STEP } from "./heddle-tables";
import { type AnyChange, change, from, read, type Store } from "./store";
import { STORED_OUTCOME } from "./stored/step";
import { type Recording, rowsAfter, rowsBefore } from "./weaver/load-rows";
import { livingWorkers, type Worker } from "./workers";

/** How long writes to a catalogue that Weaver installed are held back, so that they can be batched. */
const REMOTE_LINGER_MILLISECONDS = 3000;

/** Reads the outcomes of a run's steps. Each `read` returns only outcomes that it has not returned before. */
class OutcomeReader {
  private readonly known = new Set<number>();

  constructor(
    private readonly records: Store,
    private readonly runId: string,
  ) {}

  /** Leaves a step out of later reads, because the caller already has its outcome. */
  ignore(nodeIndex: number): void {
    this.known.add(nodeIndex);
  }

  async read(): Promise<Map<number, Outcome>> {
    const { records, runId } = this;
    const { all } = await read(records, { all: from(STEP, { fields: ["nodeIndex", "status"], where: { runId } }) });
    const nodeIndex = all
      .filter((step) => !["waiting", "running", "interrupted"].includes(step.status) && !this.known.has(step.nodeIndex))
      .map((step) => step.nodeIndex);
    if (nodeIndex.length === 0) return new Map();
    const { ended } = await read(records, {
      ended: from(STEP, { fields: ["nodeIndex", "outcome"], where: { runId, nodeIndex } }),
    });
    for (const step of ended) this.known.add(step.nodeIndex);
    const owner = `a step of run ${runId}`;
    return new Map(ended.map((step) => [step.nodeIndex, STORED_OUTCOME.read(step.outcome ?? "", owner)]));
  }
}

/** A worker's record of a run: steps and leases in `_heddle`, and Weaver's rows in `_`. */
export class CatalogueRecorder implements RunRecorder {
  readonly steps: OutcomeReader;
  private readonly catalogue: BatchWriter;
  private sawOtherWorkers = false;

  constructor(
    private readonly recording: Recording,
    private readonly worker: Worker,
    catalogue: Store,
    private readonly copies?: CatalogueCopies,
  ) {
    this.steps = new OutcomeReader(worker.records, recording.runId);
    this.catalogue =
      catalogue === worker.records ? worker.writer : new BatchWriter(catalogue, REMOTE_LINGER_MILLISECONDS);
  }

  async claim(nodeIndex: number, signal: AbortSignal): Promise<boolean> {
    const { worker, recording } = this;
    const node = this.nodeAt(nodeIndex);
    const set = { status: "running", workerId: worker.id, startedAt: now() };
    const where = { runId: recording.runId, nodeIndex, status: ["waiting", "interrupted"] };
    // The lease's subject is the object's logical ID. A build takes the same lease, so the two never overlap.
    const [taken, leased] = await worker.writer.write([
      change({ action: "update", table: STEP, set, where }),
      worker.claiming([nameOfNode(node)]),
    ]);
    if (!taken) {
      if (leased) await worker.writer.write([worker.releasing(nameOfNode(node))]);
      return false;
    }
    if (!leased) await worker.acquire([nameOfNode(node)], signal);
    const rows = rowsBefore(recording, node, now());
    this.copies?.observe(rows);
    if (rows.length > 0) await this.catalogue.write(rows);
    return true;
  }

  settle(nodeIndex: number, outcome: Outcome): void {
    this.steps.ignore(nodeIndex);
    this.record(nodeIndex, outcome, [this.worker.releasing(nameOfNode(this.nodeAt(nodeIndex)))]);
  }

  /** Records a node that no worker started. */
  forgo(nodeIndex: number, outcome: Outcome): void {
    this.record(nodeIndex, outcome, []);
  }

  async news(waiting: boolean): Promise<ReadonlyMap<number, Outcome>> {
    const { worker, recording } = this;
    worker.assertStanding();
    const workers = await livingWorkers(worker.records);
    this.sawOtherWorkers ||=
      waiting || workers.some(({ runId, workerId }) => runId === recording.runId && workerId !== worker.id);
    return this.sawOtherWorkers ? this.steps.read() : new Map();
  }

  async flush(): Promise<void> {
    await this.catalogue.flush();
    await this.worker.writer.flush();
  }

  private record(nodeIndex: number, outcome: Outcome, more: readonly AnyChange[]): void {
    const { worker, recording } = this;
    const node = this.nodeAt(nodeIndex);
    const rows = rowsAfter(recording, node, outcome);
    const step = [
      change({ action: "upsert", table: STEP, rows: [stepRow(recording.runId, nodeIndex, node, outcome, worker)] }),
      ...more,
    ];
    this.copies?.observe(rows);
    if (this.catalogue === worker.writer) {
      void worker.writer.queue([...rows, ...step]);
    } else {
      // Write the bookmark before marking the step done, or a resume could skip a step whose bookmark was lost. `flush`
      // reports a failed write.
      this.catalogue.queue(rows).then(
        () => void worker.writer.queue(step),
        () => {},
      );
    }
  }

  private nodeAt(nodeIndex: number): PlanNode {
    const node = this.recording.plan.nodes[nodeIndex];
    if (!node) throw new RangeError(`The plan has no node ${nodeIndex}.`);
    return node;
  }
}
