import { once } from "node:events";
import { createServer, type Socket } from "node:net";
import { createInterface } from "node:readline";

/** The tests' end of the socket to ../driver, which each new extension host connects to. */
export class Driver {
  private readonly server = createServer((socket) => this.adopt(socket));
  private readonly waiting = new Map<number, { resolve(value: unknown): void; reject(error: Error): void }>();
  private socket?: Socket;
  private calls = 0;

  constructor(readonly path: string) {
    this.server.listen(path);
  }

  nextHost() {
    return once(this.server, "connection");
  }

  call(source: string, args: unknown[]) {
    const id = ++this.calls;
    this.socket?.write(`${JSON.stringify({ id, source, args })}\n`);
    return new Promise((resolve, reject) => this.waiting.set(id, { resolve, reject }));
  }

  close() {
    this.socket?.destroy();
    this.server.close();
  }

  private adopt(socket: Socket) {
    this.socket?.destroy();
    this.socket = socket;
    createInterface({ input: socket })
      .on("error", () => {})
      .on("line", (line) => {
        const { id, value, error } = JSON.parse(line);
        if (error) this.waiting.get(id)?.reject(new Error(error));
        else this.waiting.get(id)?.resolve(value);
        this.waiting.delete(id);
      });
  }
}
