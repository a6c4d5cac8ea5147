import { readFileSync } from "node:fs";
import { codeOf } from "../common/problem";

/** A killed process keeps its ID until its parent reaps it, which a container's PID 1 may never do. */
function isZombie(processId: number): boolean {
  try {
    return /\) Z [^)]*$/.test(readFileSync(`/proc/${processId}/stat`, "latin1"));
  } catch {
    return false;
  }
}

export function isRunning(processId: number): boolean {
  try {
    return !isZombie(processId) && process.kill(processId, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}
