import type { Outcome } from "./outcome";

/** One worker's share in an execution's record. Other workers may be taking steps of it too. */
export interface RunRecorder {
  /**
   * Takes a node for this worker, once no other run is loading its object, and durably records that it started.
   * It is false if another worker has the node.
   */
  claim(nodeIndex: number, signal: AbortSignal): Promise<boolean>;
  /** Records the outcome of a node that this worker claimed. A failure to write shows at the next call. */
  settle(nodeIndex: number, outcome: Outcome): void;
  /** Outcomes that other workers have recorded since the last call. It frees the nodes of any that have died. */
  news(waiting: boolean): Promise<ReadonlyMap<number, Outcome>>;
}
