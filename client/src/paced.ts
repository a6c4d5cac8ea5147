import { setTimeout as sleep } from "node:timers/promises";

const REST_FACTOR = 4;
const LONGEST_REST_MILLISECONDS = 2000;

/**
 * Throttles `update`, as the catalogue changes constantly during a load and a large view is costly to compute. Updates
 * run one at a time, each followed by a pause in proportion to its duration, so the server stays responsive to typing.
 * A call during an update or a pause causes one more update afterwards.
 */
export function paced(update: () => Promise<unknown>): () => Promise<void> {
  let isWanted = false;
  let isBusy = false;
  return async () => {
    isWanted = true;
    if (isBusy) return;
    isBusy = true;
    try {
      while (isWanted) {
        isWanted = false;
        const started = performance.now();
        await update();
        await sleep(Math.min((performance.now() - started) * REST_FACTOR, LONGEST_REST_MILLISECONDS));
      }
    } finally {
      isBusy = false;
    }
  };
}
