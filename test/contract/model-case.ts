// Random sequences of loads, beside a plain model of what a keyed table must hold after each.
import fc from "fast-check";
import { expect } from "vitest";
import { asCells, countsOf } from "./harness";

const maybe = (arbitrary) => fc.option(arbitrary, { freq: 8 });
const key = fc.integer({ min: 1, max: 6 });
const row = fc.tuple(
  maybe(key),
  maybe(fc.constantFrom("a", "b", "c")),
  fc.option(fc.integer({ min: 1, max: 7 }), { freq: 3 }),
);
const step = fc.record({
  staged: fc.array(row, { maxLength: 5 }),
  claimed: fc.array(maybe(key), { maxLength: 2 }),
  tolerant: fc.constantFrom(true, true, true, false),
  reload: fc.constantFrom(false, false, false, false, true),
});

const rank = (row) => JSON.stringify(row.map((value) => value ?? ""));
const firstOfEach = (rows, at) =>
  rows.filter((row) => row[at] === null || rows.find((other) => other[at] === row[at]) === row);

/** Rows are `[id, state, gate]`, keyed on `id`, with `state` not null and `gate` unique. */
function modelLoad(held, { staged, claimed, tolerant, reload }, incremental) {
  const sound = staged.filter(([id, state]) => id !== null && state !== null).map((row) => [...row]);
  const survivors = firstOfEach(
    firstOfEach(
      sound.sort((a, b) => (rank(a) < rank(b) ? -1 : 1)),
      0,
    ),
    2,
  );
  const rejected = staged.length - survivors.length;
  const refusal = { rows: held, status: "failed", counts: [staged.length, 0, 0, 0, rejected] };
  if (rejected > 0 && !tolerant) return refusal;

  const before = reload ? [] : held;
  const isStaged = (id) => staged.some(([each]) => each === id);
  const kept = before.filter(([id]) => isStaged(id) || (incremental && !claimed.includes(id)));
  const rows = [...kept.filter(([id]) => !survivors.some(([each]) => each === id)), ...survivors];
  if (firstOfEach(rows, 2).length < rows.length) return refusal;

  const inserted = survivors.filter(([id]) => !before.some(([each]) => each === id)).length;
  const changed = survivors.filter((row) => !before.some((old) => rank(old) === rank(row))).length;
  const counts = [staged.length, inserted, changed - inserted, before.length - kept.length, rejected];
  return { rows, status: rejected > 0 ? "succeeded_with_rejects" : "succeeded", counts };
}

/** One estate takes every step, as building a new one for each sequence would cost more than the loads. */
export async function agreesWithModel(estate, steps: number) {
  const header = "Primary key: id\nNot null: [state]\nUnique keys: [gate]";
  const rowsQuery = "select id, state, gate from Src.Change where claim = 0";
  estate.input("Src.Change", { id: "int", state: "text", gate: "int", claim: "int" });
  estate.table("Mart.Snapshot", header, rowsQuery);
  estate.table(
    "Mart.Merged",
    `${header}\nIncremental: true`,
    `${rowsQuery};\nselect id from Src.Change where claim = 1`,
  );
  await estate.build();

  await estate.holdingOpen(() => takeSteps(estate, steps));
}

async function takeSteps(estate, steps: number) {
  const held = { "Mart.Snapshot": [], "Mart.Merged": [] };
  for (const each of fc.sample(step, steps)) {
    await estate.fill("Src.Change", [
      ...each.staged.map((row) => [...row, 0]),
      ...each.claimed.map((id) => [id, null, null, 1]),
    ]);
    const report = await estate.load(
      each.tolerant ? "--fault-tolerant" : "--continue-on-error",
      ...(each.reload ? ["--reload"] : []),
    );
    for (const name of Object.keys(held)) {
      const expected = modelLoad(held[name], each, name === "Mart.Merged");
      const found = {
        rows: await estate.rows(name, "id", "state", "gate"),
        status: report[name].status,
        counts: countsOf(report[name]),
      };
      expect(found, JSON.stringify({ name, held: held[name], ...each })).toEqual({
        ...expected,
        rows: asCells(expected.rows),
      });
      held[name] = expected.rows;
    }
  }
}
