import { once } from "node:events";
import { COLOURED, type Paint, PLAIN } from "../report/text";

/** A standard stream. If its reader goes away, as `head` does, the rest is dropped and the work goes on. */
export class Output {
  readonly paint: Paint;
  #closed = false;

  constructor(readonly stream: NodeJS.WriteStream) {
    this.paint = stream.isTTY && stream.hasColors() ? COLOURED : PLAIN;
    stream.on("error", () => {
      this.#closed = true;
    });
  }

  write(text: string): void {
    if (text && !this.#closed) this.stream.write(text);
  }

  json(document: object): void {
    this.write(`${JSON.stringify(document, null, this.stream.isTTY ? 2 : undefined)}\n`);
  }

  /** Writes no faster than the reader reads, and stops when it has gone. */
  async writeAll(pieces: AsyncIterable<string>): Promise<void> {
    for await (const piece of pieces) {
      if (this.#closed) return;
      if (!this.stream.write(piece)) await once(this.stream, "drain").catch(() => {});
    }
  }
}

export interface Terminal {
  readonly out: Output;
  readonly err: Output;
}
