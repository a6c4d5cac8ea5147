import fc from "fast-check";
import { expect, it, vi } from "vitest";
import { BatchWriter } from "../../server/src/catalogue/batch-writer";
import { FORMAT, LEASE } from "../../server/src/catalogue/heddle-tables";
import { SqliteStore } from "../../server/src/catalogue/stores/sqlite";

const NEVER = 2 ** 30;
const [name, number] = [fc.constantFrom("a", "b", "c"), fc.nat(3)];
const lease = fc.record({ subject: name, holder: name, since: name });
const some = (each) => fc.array(each, { minLength: 1, maxLength: 3 });
const on = (table, action, rest) => fc.record(rest).map((fields) => ({ table, action, ...fields }));
const change = fc.oneof(
  on(LEASE, "upsert", { rows: lease.map((row) => [row]) }),
  on(LEASE, "claim", { rows: lease.map((row) => [row]) }),
  on(LEASE, "update", { set: fc.record({ holder: name }), where: fc.record({ since: name }) }),
  on(LEASE, "delete", { matches: some(fc.record({ holder: name })) }),
  on(LEASE, "delete", { matches: some(fc.record({ subject: name, holder: name })) }),
  on(FORMAT, "upsert", { rows: some(fc.record({ part: name, version: number })) }),
);

it("leaves the rows, and gives the counts, that writing each change alone would", () =>
  fc.assert(
    fc.asyncProperty(fc.array(some(change), { maxLength: 12 }), async (entries) => {
      const [alone, batched] = [new SqliteStore(":memory:"), new SqliteStore(":memory:")];
      for (const store of [alone, batched]) await store.create([LEASE, FORMAT]);
      const apply = vi.spyOn(batched, "apply");
      const writer = new BatchWriter(batched, NEVER);
      const counts = await Promise.all(entries.map((changes) => writer.write(changes)));
      for (const [at, changes] of entries.entries()) {
        const exact = (all) => all.filter((_, each) => ["update", "claim"].includes(changes[each].action));
        expect(exact(counts[at])).toEqual(exact(await alone.apply(changes)));
      }
      const contents = async (store) =>
        (await store.select([{ table: LEASE }, { table: FORMAT }])).map((rows) => rows.map(Object.values).sort());
      expect(await contents(batched)).toEqual(await contents(alone));
      expect(apply).toHaveBeenCalledTimes(Math.min(entries.length, 1));
      for (const store of [alone, batched]) await store.close();
    }),
  ));

const version = (version) => [{ action: "upsert", table: FORMAT, rows: [{ part: "a", version }] }];

it("writes what is queued with the next urgent change, or else after a while", async () => {
  const apply = vi.fn(async () => [1]);
  const patient = new BatchWriter({ apply }, NEVER);
  void patient.queue(version(1));
  await new BatchWriter({ apply }, 1).queue(version(2));
  await patient.flush();
  expect(apply.mock.calls).toEqual([[version(2)], [version(1)]]);
});

it("writes nothing after a failure, and tells whoever writes next", async () => {
  const apply = vi.fn().mockRejectedValueOnce(new Error("no room")).mockResolvedValue([1]);
  const writer = new BatchWriter({ apply }, 1);
  await expect(writer.queue(version(1))).rejects.toThrow("no room");
  await expect(writer.write(version(2))).rejects.toThrow("no room");
  expect(apply).toHaveBeenCalledOnce();
});
