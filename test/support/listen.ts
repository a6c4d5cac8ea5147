import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export interface Received {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
}

/** A body that is not text is sent as JSON. `hang up` closes the socket, and `stall` leaves it to the handler. */
export type Answer = { status?: number; headers?: Record<string, string>; body?: unknown } | "hang up" | "stall";
export type Handler = (request: Received, response: ServerResponse) => Answer | Promise<Answer>;

/** A web server on loopback, until it is closed. */
export async function listen(handler: Handler) {
  const received: Received[] = [];
  const server = createServer(async (incoming, response) => {
    const { method = "", headers } = incoming;
    const request = { method, headers, url: new URL(`${url}${incoming.url}`), body: await text(incoming) };
    received.push(request);
    const answer = await handler(request, response);
    if (answer === "hang up") response.destroy();
    if (typeof answer === "string") return;
    const { status = 200, body = "" } = answer;
    response.writeHead(status, answer.headers).end(typeof body === "string" ? body : JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const close = () => {
    server.closeAllConnections();
    return new Promise<void>((closed) => server.close(() => closed()));
  };
  return { url, received, close };
}
