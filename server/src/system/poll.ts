import { setTimeout as sleep } from "node:timers/promises";
import { HeddleError, type Problem } from "../common/problem";

export interface Polling {
  /** The wait between checks grows up to this, so short work is noticed quickly and long work needs few checks. */
  readonly longestMilliseconds: number;
  /** The first wait. Defaults to a tenth of `longestMilliseconds`. */
  readonly firstMilliseconds?: number;
  readonly deadline?: { readonly afterMilliseconds: number; readonly problem: () => Problem };
  /** Whether to keep polling after an error, given how long the checks have been failing. */
  readonly tolerates?: (error: unknown, forMilliseconds: number) => boolean;
  readonly signal?: AbortSignal;
}

export interface Look<Result> {
  /** Left out while the work is under way. */
  readonly done?: Result;
  readonly waitMilliseconds?: number;
}

/** Checks a long-running operation until it is done. A check may set the next wait, as `Retry-After` does. */
export async function poll<Result>(polling: Polling, check: () => Promise<Look<Result>>): Promise<Result> {
  const { longestMilliseconds, firstMilliseconds = longestMilliseconds / 10, deadline, tolerates, signal } = polling;
  const endsAt = performance.now() + (deadline?.afterMilliseconds ?? Number.POSITIVE_INFINITY);
  let failingSince: number | undefined;
  for (
    let waitMilliseconds = firstMilliseconds;
    ;
    waitMilliseconds = Math.min(waitMilliseconds * 1.5, longestMilliseconds)
  ) {
    let seen: Look<Result> = {};
    try {
      seen = await check();
      failingSince = undefined;
    } catch (error) {
      failingSince ??= performance.now();
      if (!tolerates?.(error, performance.now() - failingSince)) throw error;
    }
    if (seen.done !== undefined) return seen.done;
    const leftMilliseconds = endsAt - performance.now();
    if (deadline && leftMilliseconds <= 0) throw new HeddleError(deadline.problem(), { retryable: true });
    await sleep(Math.min(seen.waitMilliseconds ?? waitMilliseconds, leftMilliseconds), undefined, { signal }).catch(
      () => signal?.throwIfAborted(),
    );
  }
}
