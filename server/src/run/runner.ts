import { setMaxListeners } from "node:events";
import { codeOf, HeddleError, messageOf, type Problem } from "../common/problem";
import { failureStopsRun } from "../plan/abort-on";
import type { PlanNode } from "../plan/plan";
import { now } from "../system/clock";
import { aboutNode, eventOfOutcome, type RunListener } from "./events";
import type { Executor, NodeContext } from "./executor";
import type { Frontier } from "./frontier";
import { isFailure, letsThrough, type Outcome } from "./outcome";
import type { RunRecorder } from "./recorder";

const NEWS_EVERY_MILLISECONDS = 250;

export interface Run extends Pick<NodeContext, "plan" | "runId" | "effectiveAt" | "signal"> {
  readonly frontier: Frontier;
  readonly executor: Executor;
  readonly recorder: RunRecorder;
  readonly listener: RunListener;
  /** Why nodes cannot run, by node ID. */
  readonly invalid: ReadonlyMap<string, Problem>;
}

/** Runs nodes until none can start and none of its own is running. A node that never started has no outcome. */
export function runNodes(run: Run): Promise<(Outcome | undefined)[]> {
  return new Runner(run).finished;
}

class Runner {
  readonly finished: Promise<(Outcome | undefined)[]>;
  private readonly outcomes: (Outcome | undefined)[] = [];
  /** Nodes that another worker had when this one tried them. */
  private readonly elsewhere = new Set<number>();
  /** Aborted when the user stops the run, or when the run can no longer be recorded. */
  private readonly halt = new AbortController();
  /** Aborted when a followed table fails. The rest would otherwise go on for ever, and hide it. */
  private readonly stopFollowing = new AbortController();
  private readonly signal: AbortSignal;
  private running = 0;
  private stopped = false;
  private wake = (): void => {};

  constructor(private readonly run: Run) {
    this.signal = AbortSignal.any([run.signal, this.halt.signal, this.stopFollowing.signal]);
    // Every running node listens.
    setMaxListeners(0, this.signal);
    this.finished = this.loop();
  }

  private async loop(): Promise<(Outcome | undefined)[]> {
    let newsAt = 0;
    for (;;) {
      if (Date.now() >= newsAt) {
        await this.hearNews().catch((error) => this.halt.abort(error));
        newsAt = Date.now() + NEWS_EVERY_MILLISECONDS;
      }
      this.startReadyNodes();
      if (this.running === 0 && (this.elsewhere.size === 0 || !this.mayStart)) break;
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, NEWS_EVERY_MILLISECONDS);
        this.wake = () => {
          clearTimeout(timer);
          resolve();
        };
      });
    }
    this.halt.signal.throwIfAborted();
    return this.outcomes;
  }

  private get mayStart(): boolean {
    return !this.stopped && !this.signal.aborted;
  }

  private async hearNews(): Promise<void> {
    const { recorder, frontier } = this.run;
    for (const [nodeIndex, outcome] of await recorder.news(this.elsewhere.size > 0)) this.accept(nodeIndex, outcome);
    // Trying them again is how the nodes of a dead worker are taken over.
    for (const nodeIndex of this.elsewhere) frontier.offer(nodeIndex);
    this.elsewhere.clear();
  }

  private startReadyNodes(): void {
    const { frontier } = this.run;
    while (this.mayStart) {
      const nodeIndex = frontier.take();
      if (nodeIndex === undefined) return;
      this.running++;
      void this.take(nodeIndex)
        .catch((error) => this.signal.aborted || this.halt.abort(error))
        .finally(() => {
          frontier.release(nodeIndex);
          this.running--;
          this.wake();
        });
    }
  }

  private async take(nodeIndex: number): Promise<void> {
    const { plan, recorder, invalid } = this.run;
    const node = plan.nodes[nodeIndex];
    if (!node || this.outcomes[nodeIndex]) return;
    if (!(await recorder.claim(nodeIndex, this.signal))) {
      if (!this.outcomes[nodeIndex]) this.elsewhere.add(nodeIndex);
      return;
    }
    const problem = invalid.get(node.id);
    const outcome: Outcome = problem ? { status: "invalid", problem } : await this.execute(node);
    recorder.settle(nodeIndex, outcome);
    this.accept(nodeIndex, outcome);
  }

  private async execute(node: PlanNode): Promise<Outcome> {
    const { plan, runId, effectiveAt, executor, listener } = this.run;
    const about = aboutNode(node);
    listener.event({ ...about, event: "table_started", strategy: executor.strategyOf?.(node) ?? node.kind });
    const startedAt = now();
    try {
      const { problem, ...result } = await executor.execute(node, {
        plan,
        runId,
        effectiveAt,
        signal: this.signal,
        resultOf: (nodeIndex) => this.outcomes[nodeIndex]?.result,
        report: (progress) => listener.event({ ...about, ...progress }),
      });
      const status = result.outcome === "refused" ? "failed" : result.outcome;
      return { status, ran: { startedAt, finishedAt: now() }, result, problem };
    } catch (error) {
      return { status: "failed", ran: { startedAt, finishedAt: now() }, ...failureOf(error, this.signal) };
    }
  }

  private accept(nodeIndex: number, outcome: Outcome): void {
    const { plan, frontier, listener } = this.run;
    const node = plan.nodes[nodeIndex];
    if (!node || this.outcomes[nodeIndex]) return;
    this.outcomes[nodeIndex] = outcome;
    this.elsewhere.delete(nodeIndex);
    if (isFailure(outcome.status) && failureStopsRun(plan, node)) this.stopped = true;
    if (this.stopped && plan.request.follow) this.stopFollowing.abort();
    if (letsThrough(plan, node, outcome)) frontier.pass(nodeIndex);
    listener.ended(node, outcome);
    listener.event(eventOfOutcome(node, outcome));
  }
}

function failureOf(error: unknown, signal: AbortSignal): Pick<Outcome, "problem" | "retryable" | "unexpected"> {
  if (error instanceof HeddleError) return { problem: error.problems[0], retryable: error.retryable };
  if (signal.aborted)
    return { problem: { code: "interrupted", message: "It was stopped while it ran." }, retryable: true };
  if (codeOf(error) !== "ENOSPC")
    return { problem: { code: "unexpected", message: messageOf(error) }, unexpected: true };
  const help = "Free some disk space, then run the command again.";
  return { problem: { code: "disk_full", message: `${messageOf(error)}.`, help }, retryable: true };
}
