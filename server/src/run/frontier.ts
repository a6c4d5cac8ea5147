import TinyQueue from "tinyqueue";
import type { EstateSettings } from "../estate/settings";
import type { Plan } from "../plan/plan";
import { remainingPaths } from "./priority";

/** What an estate says about how much may run at once. */
export type Capacity = Pick<EstateSettings, "engine" | "concurrency">;

interface LaneQueue {
  /** The number of free slots. Each running node takes one. */
  room: number;
  readonly ready: TinyQueue<number>;
}

/** Says which node should start next. It has no clock and runs nothing, so a simulation can drive it. */
export class Frontier {
  private readonly lanes = new Map<string, LaneQueue>();
  private readonly laneOf: LaneQueue[];
  private readonly unmet: number[];
  private readonly downstream: number[][];
  private readonly before: (left: number, right: number) => number;
  private room: number;

  constructor(plan: Pick<Plan, "nodes" | "request">, { engine, concurrency }: Capacity, durations: readonly number[]) {
    const { nodes, request } = plan;
    const remaining = remainingPaths(plan, durations);
    this.before = (left, right) => (remaining[right] ?? 0) - (remaining[left] ?? 0) || left - right;
    // With `--follow` a running table never frees its slot, so a table that had to wait for one would never start.
    const unlimited = Number.POSITIVE_INFINITY;
    this.room = request.follow ? unlimited : (request.concurrency ?? unlimited);
    this.laneOf = nodes.map((node) => {
      const { name, limit } = engine.laneOf(node, concurrency);
      return this.queueOf(name, request.follow ? unlimited : limit);
    });
    this.unmet = nodes.map(({ upstream }) => upstream.length);
    this.downstream = nodes.map(() => []);
    nodes.forEach(({ upstream }, nodeIndex) => {
      for (const each of upstream) this.downstream[each]?.push(nodeIndex);
      if (upstream.length === 0) this.offer(nodeIndex);
    });
  }

  /** Takes a slot for the ready node with the longest remaining path, among the lanes that have a free slot. */
  take(): number | undefined {
    let best: { lane: LaneQueue; nodeIndex: number } | undefined;
    for (const lane of this.room > 0 ? this.lanes.values() : []) {
      const nodeIndex = lane.room > 0 ? lane.ready.peek() : undefined;
      if (nodeIndex !== undefined && (!best || this.before(nodeIndex, best.nodeIndex) < 0)) best = { lane, nodeIndex };
    }
    if (!best) return undefined;
    best.lane.room--;
    this.room--;
    return best.lane.ready.pop();
  }

  /** Frees the slot of a node that `take` returned. */
  release(nodeIndex: number): void {
    const lane = this.laneOf[nodeIndex];
    if (lane) lane.room++;
    this.room++;
  }

  /** Marks the node as finished for its downstream nodes, and queues those that become ready. */
  pass(nodeIndex: number): void {
    for (const next of this.downstream[nodeIndex] ?? []) {
      this.unmet[next] = (this.unmet[next] ?? 0) - 1;
      if (this.unmet[next] === 0) this.offer(next);
    }
  }

  offer(nodeIndex: number): void {
    this.laneOf[nodeIndex]?.ready.push(nodeIndex);
  }

  private queueOf(name: string, room: number): LaneQueue {
    const lane = this.lanes.get(name) ?? { room, ready: new TinyQueue<number>([], this.before) };
    this.lanes.set(name, lane);
    return lane;
  }
}
