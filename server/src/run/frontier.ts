import TinyQueue from "tinyqueue";
import { itemId } from "../estate/identity";
import type { Plan, PlanNode } from "../plan/plan";
import type { LaneLimits } from "../project/estate-settings";
import { remainingPaths } from "./priority";

const SERVICE_LANE_LIMIT = 4;

interface Lane {
  room: number;
  readonly ready: TinyQueue<number>;
}

/** Says which node should start next. It has no clock and runs nothing, so a simulation can drive it. */
export class Frontier {
  private readonly lanes = new Map<string, Lane>();
  private readonly laneOf: Lane[];
  private readonly unmet: number[];
  private readonly downstream: number[][];
  private readonly before: (left: number, right: number) => number;
  private room: number;

  constructor(plan: Pick<Plan, "nodes" | "request">, limits: LaneLimits, durations: readonly number[]) {
    const { nodes, request } = plan;
    const remaining = remainingPaths(plan, durations);
    this.before = (left, right) => (remaining[right] ?? 0) - (remaining[left] ?? 0) || left - right;
    // A followed table never gives up its room, so one that waited for room would never start.
    const unlimited = Number.POSITIVE_INFINITY;
    this.room = request.follow ? unlimited : (request.concurrency ?? unlimited);
    this.laneOf = nodes.map((node) =>
      this.laneFor(node, request.follow ? { ...limits, warehouse: unlimited, spark: unlimited } : limits),
    );
    this.unmet = nodes.map(({ upstream }) => upstream.length);
    this.downstream = nodes.map(() => []);
    nodes.forEach(({ upstream }, position) => {
      for (const each of upstream) this.downstream[each]?.push(position);
      if (upstream.length === 0) this.offer(position);
    });
  }

  /** The ready node with the longest path ahead of it, among the lanes that have room. It takes up that room. */
  take(): number | undefined {
    let best: { lane: Lane; position: number } | undefined;
    for (const lane of this.room > 0 ? this.lanes.values() : []) {
      const position = lane.room > 0 ? lane.ready.peek() : undefined;
      if (position !== undefined && (!best || this.before(position, best.position) < 0)) best = { lane, position };
    }
    if (!best) return undefined;
    best.lane.room--;
    this.room--;
    return best.lane.ready.pop();
  }

  /** Frees the room of a node that was taken. */
  release(position: number): void {
    const lane = this.laneOf[position];
    if (lane) lane.room++;
    this.room++;
  }

  /** Lets what waits for the node go ahead. */
  pass(position: number): void {
    for (const next of this.downstream[position] ?? []) {
      this.unmet[next] = (this.unmet[next] ?? 0) - 1;
      if (this.unmet[next] === 0) this.offer(next);
    }
  }

  offer(position: number): void {
    this.laneOf[position]?.ready.push(position);
  }

  private laneFor({ kind, target }: PlanNode, limits: LaneLimits): Lane {
    const [name, room] =
      kind === "warehouse_procedure"
        ? [itemId(target), limits.warehouse]
        : kind === "python_table" || kind === "python_folder"
          ? ["spark", limits.spark]
          : ["services", SERVICE_LANE_LIMIT];
    const lane = this.lanes.get(name) ?? { room, ready: new TinyQueue<number>([], this.before) };
    this.lanes.set(name, lane);
    return lane;
  }
}
