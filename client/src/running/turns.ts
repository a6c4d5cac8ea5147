/** Lets jobs with the same key run one at a time, in the order in which they came. */
export class Turns {
  private readonly last = new Map<string, Promise<unknown>>();

  isTaken(key: string): boolean {
    return this.last.has(key);
  }

  /** Queues `job`. Returns undefined at once if the signal aborts while the job is still waiting. */
  async take<Result>(key: string, signal: AbortSignal, job: () => Promise<Result>): Promise<Result | undefined> {
    const earlier = this.last.get(key);
    const aborted = new Promise((resolve) => signal.addEventListener("abort", resolve, { once: true }));
    const result = Promise.race([earlier, aborted]).then(() => (signal.aborted ? undefined : job()));
    const done: Promise<unknown> = Promise.allSettled([earlier, result]).then(
      () => this.last.get(key) === done && this.last.delete(key),
    );
    this.last.set(key, done);
    return result;
  }
}
