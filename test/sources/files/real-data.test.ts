import { cpSync } from "node:fs";
import { resolve } from "node:path";
import { expect, it } from "vitest";
import { scratchProject } from "../../support/heddle";

const data = (name: string) => JSON.stringify(resolve("node_modules/vega-datasets/data", name));

it("loads every airport and 20,000 flights with their codes and names intact", async () => {
  const project = scratchProject({
    "Warehouse/Main/Raw.Airport.yml": `Table ID: Raw.Airport\nPrimary key: iata\nSource: { files: ${data("airports.csv")} }`,
    "Warehouse/Main/Raw.Flight.yml": `Table ID: Raw.Flight\nSource: { files: ${data("flights-20k.json")} }`,
  });
  await project.ok("load", "--build");
  const [found] = await project.query(`
    select * from
      (select count(*) as airports, count(*) filter (city = 'NA') as named_na,
        string_agg(iata, ' ' order by iata) filter (iata in ('0E0', '0E8')) as codes from Raw.Airport),
      (select count(*) as flights, count(distinct origin) as origins, sum(delay) as delay,
        typeof(min(date)) as date from Raw.Flight)`);
  expect(found).toEqual({
    airports: 3376,
    named_na: 12,
    codes: "0E0 0E8",
    flights: 20_000,
    origins: 220,
    delay: 154_078,
    date: "TIMESTAMP",
  });
});

it("refuses 3 million flights whose key repeats, or loads the rest when asked", async () => {
  const project = scratchProject({
    "Warehouse/Main/Raw.Flight.yml": `Table ID: Raw.Flight\nPrimary key: date, origin, destination\nSource: { files: ${data("flights-3m.parquet")} }`,
  });
  const refused = await project.run("load", "--build", "--json");
  expect([refused.code, refused.report.nodes[0].rows]).toMatchObject([1, { rows_inserted: 0, rows_rejected: 7892 }]);
  await project.ok("load", "--fault-tolerant");
  const counts =
    "select (select count(*) from Raw.Flight) as kept, (select count(*) from Raw.Flight_Reject) as rejects";
  expect(await project.query(counts)).toEqual([{ kept: 2_992_108, rejects: 7892 }]);
});

it("loads the flights example, whose every command plans, and then only what a new file changes", async () => {
  const project = scratchProject({});
  cpSync("examples/flights", project.root, { recursive: true, filter: (path) => !path.includes(".heddle") });
  await project.ok("load", "--build");
  for (const label of ["everything", "morning", "delays", "routes", "new-flights"])
    await project.ok("load", "--plan", label, "--dry-run");

  project.write({
    "data/flights/2001-04.csv": "date,delay,distance,origin,destination\n2001/04/01 06:00,20,337,LAX,SFO\n",
  });
  const { report } = await project.ok("load", "--plan", "new-flights", "--json");
  const read = Object.fromEntries(report.nodes.map((node) => [node.logical_id.split("/").at(-1), node.rows.rows_read]));
  expect(read).toMatchObject({ "Raw.Flight": 1, "Flight.DelayByDay": 1 });
  expect(await project.query("select sum(flights) as flights from Flight.DelayByDay", "Warehouse/Ops")).toEqual([
    { flights: 2001 },
  ]);
});
