import { counted, durationText, grouped } from "../common/wording";
import { printable } from "../report/text";
import type { RunEvent } from "../run/events";
import type { Output } from "./terminal";

const REDRAW_MILLISECONDS = 100;
const MOST_TABLES_SHOWN = 8;

interface Running {
  readonly since: number;
  doing: string;
}

/** A live block under the report, on a terminal. It is redrawn in place and leaves nothing behind. */
export class ProgressBlock {
  private readonly running = new Map<string, Running>();
  private readonly startedAt = Date.now();
  private readonly timer = setInterval(() => this.draw(), REDRAW_MILLISECONDS).unref();
  private total = 0;
  private ended = 0;
  private height = 0;

  constructor(private readonly output: Output) {}

  hear(event: RunEvent): void {
    const running = "table" in event ? this.running.get(event.table) : undefined;
    switch (event.event) {
      case "run_started":
        this.total = event.to_load;
        break;
      case "table_started":
        this.running.set(event.table, { since: Date.now(), doing: "" });
        break;
      case "table_progress":
      case "table_committing":
        if (running)
          running.doing = `${event.event === "table_committing" ? "committing " : ""}${counted(event.rows, "row")}`;
        break;
      case "rate_limited":
        if (running) running.doing = `waiting on its rate limit of ${event.rate}`;
        break;
      case "run_finished":
        break;
      default:
        this.running.delete(event.table);
        this.ended++;
    }
  }

  /** Erases the block, so that a line of the report can be printed. The next tick draws it again. */
  clear(): void {
    if (this.height > 0) this.output.write(`\u001B[${this.height}F\u001B[J`);
    this.height = 0;
  }

  close(): void {
    clearInterval(this.timer);
    this.clear();
  }

  private draw(): void {
    if (this.total === 0) return;
    const waiting = this.total - this.ended - this.running.size;
    const elapsed = (since: number): string => durationText(Date.now() - since);
    const heading = `${grouped(this.ended)} of ${grouped(this.total)} done, ${this.running.size} running, ${grouped(waiting)} waiting  ${elapsed(this.startedAt)}`;
    // What scrolls off the top cannot be cleared. The heading and the cursor take a line each.
    const room = Math.max((this.output.stream.rows || Number.POSITIVE_INFINITY) - 2, 0);
    const tables = [...this.running]
      .slice(0, Math.min(MOST_TABLES_SHOWN, room))
      .map(([table, { since, doing }]) => `  ${table}  ${elapsed(since)}  ${doing}`);
    // A line that wrapped would not be cleared, so wrapping is off while the block is written.
    const block = [heading, ...tables].map((line) => `${this.output.paint("gray", printable(line))}\n`);
    this.clear();
    this.output.write(`\u001B[?7l${block.join("")}\u001B[?7h`);
    this.height = block.length;
  }
}
