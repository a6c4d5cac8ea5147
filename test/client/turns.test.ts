import { setImmediate as settle } from "node:timers/promises";
import { expect, it } from "vitest";
import { Turns } from "../../client/src/running/turns";

it("runs one estate's jobs in turn, past a failure and past a job that gave up waiting", async () => {
  const turns = new Turns();
  const started: string[] = [];
  const impatient = new AbortController();
  let failFirst = (_: Error) => {};
  const doomed = new Promise((_, reject) => {
    failFirst = reject;
  });
  const take = (key, name, work?, signal = new AbortController().signal) =>
    turns.take(key, signal, async () => started.push(name) && work);

  const first = take("local", "first", doomed);
  const second = take("local", "second", undefined, impatient.signal);
  const third = take("local", "third");
  await take("prod", "elsewhere");
  impatient.abort();
  await second;
  await settle();
  expect(started).toEqual(["first", "elsewhere"]);

  failFirst(new Error("failed"));
  await expect(first).rejects.toThrow("failed");
  await third;
  await settle();
  expect(started).toEqual(["first", "elsewhere", "third"]);
  expect(turns.isTaken("local")).toBe(false);
});
