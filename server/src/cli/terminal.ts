import { once } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import { HeddleError } from "../common/problem";
import { COLOURED, type Paint, PLAIN } from "../report/text";

/** A standard stream. If its reader goes away, as `head` does, the rest is dropped and the work goes on. */
export class Output {
  readonly paint: Paint;
  private failure: NodeJS.ErrnoException | undefined;

  constructor(readonly stream: NodeJS.WriteStream) {
    this.paint = stream.isTTY && stream.hasColors() ? COLOURED : PLAIN;
    stream.on("error", (error) => {
      this.failure ??= error;
    });
  }

  write(text: string): void {
    if (text && !this.failure) this.stream.write(text);
  }

  json(document: object): void {
    this.write(`${JSON.stringify(document, null, this.stream.isTTY ? 2 : undefined)}\n`);
  }

  /** Writes no faster than the reader reads, and stops when it has gone. */
  async writeAll(pieces: AsyncIterable<string>): Promise<void> {
    for await (const piece of pieces) {
      if (this.failure) return;
      if (!this.stream.write(piece)) await once(this.stream, "drain").catch(() => {});
    }
  }

  /** Throws if a file did not take all that was written. A reader that left has had all that it wanted. */
  async assertWritten(): Promise<void> {
    // A file is written at once, but its stream tells of a failure a moment later.
    await nextTurn();
    if (!this.failure || this.failure.code === "EPIPE" || this.failure.code === "ECONNRESET") return;
    const message = `The output could not be written in full: ${this.failure.message}.`;
    throw new HeddleError({ code: "output_lost", message, help: "Check that its disk has room." });
  }
}

export interface Terminal {
  readonly out: Output;
  readonly err: Output;
}
