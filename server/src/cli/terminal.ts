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

  /** Writes with backpressure, and stops if the reader goes away. */
  async writeAll(pieces: AsyncIterable<string>): Promise<void> {
    for await (const piece of pieces) {
      if (this.failure) return;
      if (!this.stream.write(piece)) await once(this.stream, "drain").catch(() => {});
    }
  }

  /** Throws if any output was lost, as on a full disk. A reader that closed its pipe is not an error. */
  async assertWritten(): Promise<void> {
    // A write to a file is synchronous, but the stream emits its error on a later turn of the event loop.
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
