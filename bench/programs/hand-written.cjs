// What a careful engineer would write by hand for the same contract: check the key, then write only what changed.
const { DuckDBInstance } = require("@duckdb/node-api");

const COLUMNS = ["departed_at", "origin", "destination", "delay", "distance"];
const differs = COLUMNS.map((column) => `flight.${column} is distinct from staged.${column}`).join(" or ");

const CHECK = `
  create temp table staged as from read_parquet('flights.parquet');
  select case when count(distinct id) < count(*) then error('A key is null or repeated.') end from staged;`;

const FIRST =
  "create table flight as select *, now()::timestamp as inserted_at, now()::timestamp as updated_at from staged";

const LATER = `
  merge into flight using staged using (id)
  when matched and (${differs}) then update set ${COLUMNS.map((column) => `${column} = staged.${column}`)}, updated_at = now()
  when not matched then insert values (staged.id, ${COLUMNS.map((column) => `staged.${column}`)}, now(), now())
  when not matched by source then delete`;

DuckDBInstance.create("estate.duckdb").then(async (instance) => {
  const connection = await instance.connect();
  await connection.run(CHECK + (process.argv[2] === "first" ? FIRST : LATER));
  connection.closeSync();
  instance.closeSync();
});
