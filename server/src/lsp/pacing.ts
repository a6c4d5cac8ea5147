// Work on a whole project is done in slices, and stands aside while the user is typing.
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";

const QUIET_MILLISECONDS = 40;

let lastHeard = Number.NEGATIVE_INFINITY;

export function noteActivity(): void {
  lastHeard = performance.now();
}

/** A message takes several turns of the event loop to read and answer, so giving up one turn is not enough. */
export async function giveWay(): Promise<void> {
  await nextTurn();
  while (performance.now() - lastHeard < QUIET_MILLISECONDS) await sleep(QUIET_MILLISECONDS);
}
