import { heddle } from "../harness/row";
import { ITEM } from "../installed-estate";
import { qualified } from "../layered-estate";
import type { Tool } from "./tool";

export const HEDDLE: Tool = {
  name: "Heddle",
  configuration: () => ({ "heddle.yml": "estates:\n  local:\n    engine: duckdb\n" }),
  filesOf: ({ table, query }) => ({
    [`${ITEM}/${qualified(table)}.sql`]: `/*\nTable ID: ${qualified(table)}\nPrimary key: id\n*/\n${query(qualified)};\n`,
  }),
  build: ["build"],
  select: ({ schema, name }) => ["load", "--dry-run", "--name", `${schema}[.]${name}`, "--descendants"],
  listing: (_, stdout) => String(stdout.match(/^validated .*/gm)),
  firstLoad: ["load"],
  laterLoad: ["load"],
  database: ".heddle/local/Warehouse/Main.duckdb",
  relation: qualified,
  run: (cwd, args) => heddle(cwd, args),
};
