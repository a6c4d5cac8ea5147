import { expect, it } from "vitest";
import { document, scratchProject } from "../../support/heddle";

it("finds the one repeated or null key among many whole numbers, however they are spread", async () => {
  const keys = {
    Dense: ["range - 30000", "-30001"],
    Repeated: ["range", "59999"],
    Blank: ["range", "null"],
    Sparse: ["range * 1000000", "7000000"],
    Greatest: ["9223372036854775807 - range", "9223372036854775807"],
  };
  const documents = Object.entries(keys).map(([name, [each, extra]]) => [
    `Warehouse/Main/Key.${name}.sql`,
    document(
      `Table ID: Key.${name}\nPrimary key: id`,
      `select ${each} as id from range(60000) union all select ${extra}`,
    ),
  ]);
  const { json } = await scratchProject(Object.fromEntries(documents)).ok(
    "load",
    "--build",
    "--fault-tolerant",
    "--json",
  );
  const rejected = json.nodes.map(({ logical_id, rows }) => [logical_id.split(".")[1], rows.rows_rejected]);
  expect(Object.fromEntries(rejected)).toEqual({ Dense: 0, Repeated: 1, Blank: 1, Sparse: 1, Greatest: 1 });
});
