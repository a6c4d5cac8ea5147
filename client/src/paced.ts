import { setTimeout as sleep } from "node:timers/promises";

const REST_FACTOR = 4;
const LONGEST_REST_MILLISECONDS = 2000;

/**
 * During a load the catalogue changes all the time, and a large view is costly to work out. This runs one update
 * at a time, and rests in proportion to what it took, so that typing still has the server. No call is lost.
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
