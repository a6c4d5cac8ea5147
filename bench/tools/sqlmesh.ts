import { readFileSync } from "node:fs";
import { join } from "node:path";
import { runPeer } from "../harness/peers";
import { qualified } from "../layered-estate";
import type { Tool } from "./tool";

const PEER = { name: "sqlmesh", packages: ["sqlmesh==0.236.4"] };

const CONFIGURATION = `gateways:
  local:
    connection: { type: duckdb, database: estate.duckdb }
model_defaults: { dialect: duckdb }
disable_anonymized_analytics: true
`;

export const SQLMESH: Tool = {
  name: PEER.name,
  configuration: () => ({ "config.yaml": CONFIGURATION }),
  filesOf({ table, query, checksKey }) {
    const audits = checksKey ? ", audits (not_null(columns := id), unique_values(columns := id))" : "";
    // Without partial intervals it would not load twice in one day.
    const kind = "kind INCREMENTAL_BY_UNIQUE_KEY (unique_key id), allow_partials true";
    return {
      [`models/${qualified(table)}.sql`]: `MODEL (name ${qualified(table)}, ${kind}${audits});\n${query(qualified)}`,
    };
  },
  build: ["dag", "all.html"],
  select: (table) => ["dag", "selected.html", "--select-model", `${qualified(table).toLowerCase()}+`],
  listing: (cwd) => readFileSync(join(cwd, "selected.html"), "utf8"),
  firstLoad: ["plan", "--auto-apply", "--no-prompts", "--skip-tests", "--skip-linter"],
  laterLoad: ["run", "--ignore-cron", "--skip-janitor"],
  database: "estate.duckdb",
  relation: qualified,
  run: (cwd, args, limitMilliseconds) => runPeer(PEER, { program: "sqlmesh", args, cwd, limitMilliseconds }),
};
