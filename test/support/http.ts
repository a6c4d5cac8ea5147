import { onTestFinished } from "vitest";
import { type Answer, type Handler, listen } from "./listen";

export type { Answer, Handler, Received } from "./listen";

/** A web server on loopback until the current test ends. Answers in a list are given in turn, the last for ever. */
export async function serve(answers: Handler | Answer[]) {
  const server = await listen(
    Array.isArray(answers) ? () => answers[Math.min(server.received.length, answers.length) - 1] : answers,
  );
  onTestFinished(server.close);
  return server;
}
