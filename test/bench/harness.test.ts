import { expect, it } from "vitest";
import { measure } from "../../bench/harness/measure";
import { faster } from "../../bench/harness/row";
import { mergeTable } from "../../bench/harness/table";

const node = (script: string, limitMilliseconds?: number) =>
  measure({ program: process.execPath, args: ["-e", script], cwd: ".", limitMilliseconds });

it("gives no time for a program that fails, and marks one that it stops", async () => {
  await expect(node("console.error('broken'); process.exit(3)")).rejects.toThrow(/failed:\nbroken/);
  expect(await node("setInterval(() => {}, 1000)", 100)).toMatchObject({ capped: true });
});

it("judges by the fastest peer, and leaves open what a time limit or an absent peer hides", () => {
  const peers = { slow: { milliseconds: 400, capped: true }, quick: { milliseconds: 150 }, absent: "not installed" };
  const met = (target: number, name?: string) => faster(target, { milliseconds: 100 }, peers, name).met;
  expect([met(1.5), met(2), met(3, "slow"), met(5, "slow"), met(1, "absent")]).toEqual([
    true,
    false,
    true,
    undefined,
    undefined,
  ]);
});

it("replaces only the lines of the rows that ran, and keeps the rows in order", () => {
  const page = (...lines: string[]) =>
    ["<!-- figures -->", "| Row | |", "|---|---|", ...lines, "", "Text.", ""].join("\n");
  const merged = mergeTable(
    page("| a | old |", "| a | old |", "| b | kept |"),
    "figures",
    ["| a | $& new |"],
    ["a", "b"],
  );
  expect(merged).toBe(page("| a | $& new |", "| b | kept |"));
});
