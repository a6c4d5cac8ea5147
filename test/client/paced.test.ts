import { expect, it } from "vitest";
import { paced } from "../../client/src/paced";

it("answers a burst of changes with one more update, which sees the last of them", async () => {
  let state = 0;
  const seen: number[] = [];
  const update = paced(async () => seen.push(state));
  const calls = [];
  for (state = 1; state < 100; state++) calls.push(update());
  await Promise.all(calls);
  expect(seen).toEqual([1, 100]);
});
