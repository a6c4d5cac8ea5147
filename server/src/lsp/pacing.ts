// Work on a whole project is done in slices, and pauses while the user is typing.
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";

const QUIET_MILLISECONDS = 40;

let lastHeard = Number.NEGATIVE_INFINITY;

export function noteActivity(): void {
  lastHeard = performance.now();
}

/** Waits until the editor goes quiet. One event-loop turn is too short, as a message takes several to answer. */
export async function giveWay(): Promise<void> {
  await nextTurn();
  while (performance.now() - lastHeard < QUIET_MILLISECONDS) await sleep(QUIET_MILLISECONDS);
}
