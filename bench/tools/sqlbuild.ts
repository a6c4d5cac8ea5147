import { runPeer } from "../harness/peers";
import { flatName, type Tool, WORKERS } from "./tool";

const PEER = { name: "sqlbuild", packages: ["sqlbuild==0.183.0"], python: ">=3.12" };

const PROJECT = `name = "bench"
adapter = "duckdb"
default_target = "local"

[connections.local]
database = "estate.duckdb"

[settings]
concurrency = ${WORKERS}

[targets.local]
connection = "local"
schema = "main"
`;

export const SQLBUILD: Tool = {
  name: PEER.name,
  configuration: () => ({ "sqlbuild_project.toml": PROJECT }),
  filesOf({ table, query, checksKey }) {
    // Its analysis refuses read_parquet, which the one model with a checked key calls.
    const audits = checksKey ? ", sql_analysis false, columns (id (audits [not_null, unique]))" : "";
    const header = `description "Generated", materialized incremental, incremental_strategy merge, unique_key [id]${audits}`;
    return {
      [`models/${flatName(table)}.sql`]: `MODEL (${header});\n${query((parent) => `__ref("${flatName(parent)}")`)}\n`,
    };
  },
  build: ["compile"],
  select: (table) => ["lineage", flatName(table), "--direction", "downstream"],
  firstLoad: ["build"],
  laterLoad: ["build"],
  database: "estate.duckdb",
  relation: flatName,
  run: (cwd, args, limitMilliseconds) => runPeer(PEER, { program: "sqb", args, cwd, limitMilliseconds }),
};
