import { expect, it } from "vitest";
import { scratchProject } from "../support/heddle";

/** A table with no primary key, which holds `1,mon` and `2,tue`, and is then given `rows`. */
async function secondLoad(header, rows, ...flags) {
  const project = scratchProject({
    "Warehouse/Main/Raw.Seat.yml": `Table ID: Raw.Seat\n${header}\nUnique keys: [seat]\nSource:\n  files: data/*.csv\n`,
    "data/1.csv": "seat,day\n1,mon\n2,tue\n",
  });
  await project.ok("load", "--build");
  project.write({ "data/2.csv": `seat,day\n${rows}\n` });
  const { code, stdout } = await project.run("load", ...flags);
  const held = await project.query("select concat(seat, ',', day) as row from Raw.Seat order by all");
  return { code, stdout, held: held.map(({ row }) => row).join(" ") };
}

it.each([
  ["Incremental: true", []],
  ["Incremental: true", ["--fault-tolerant"]],
  ["Replace key: day", []],
])("refuses a unique value that a row which stays holds, under %s %j", async (header, flags) => {
  const { code, stdout, held } = await secondLoad(header, "3,wed\n1,wed", ...flags);
  expect([code, held]).toEqual([1, "1,mon 2,tue"]);
  expect(stdout).toContain("seat = 1 belongs to the row with seat = 1, day = mon.");
});

it.each([
  ["Incremental: true", "3,wed\n,wed", ",wed 1,mon 2,tue 3,wed"],
  ["Replace key: day", "1,wed\n4,mon", "1,wed 2,tue 4,mon"],
])("takes a unique value that is new, null or freed by the same load, under %s", async (header, rows, held) => {
  expect(await secondLoad(header, rows)).toMatchObject({ code: 0, held });
});
