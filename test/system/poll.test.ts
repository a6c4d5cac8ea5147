import { expect, it } from "vitest";
import { poll } from "../../server/src/system/poll";

it("gives up on a long operation at its deadline, as retryable", async () => {
  const deadline = { afterMilliseconds: 10, problem: () => ({ code: "late", message: "Too late." }) };
  const waiting = poll({ firstMilliseconds: 1, longestMilliseconds: 2, deadline }, async () => ({
    waitMilliseconds: 3_600_000,
  }));
  await expect(waiting).rejects.toMatchObject({ message: "Too late.", retryable: true });
});
