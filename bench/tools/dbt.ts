import { runPeer } from "../harness/peers";
import { flatName, type Tool, WORKERS } from "./tool";

const PROJECT = `name: estate
profile: estate
flags: { send_anonymous_usage_stats: false, write_json: false }
models:
  estate: { +materialized: incremental, +incremental_strategy: merge, +unique_key: id }
`;

const PROFILES = `estate:
  target: local
  outputs:
    local: { type: duckdb, path: estate.duckdb, threads: ${WORKERS} }
`;

const PEER = {
  name: "dbt-core",
  packages: ["dbt-core==1.12.8", "dbt-duckdb==1.12.0"],
  // It is off by default, and its package on PyPI only downloads it from elsewhere.
  without: ["dbt-core-experimental-parser"],
};

export const DBT_CORE: Tool = {
  name: PEER.name,
  configuration: () => ({ "dbt_project.yml": PROJECT, "profiles.yml": PROFILES }),
  filesOf({ table, query, checksKey }) {
    const name = flatName(table);
    const tests = `models:\n  - name: ${name}\n    columns: [{ name: id, data_tests: [unique, not_null] }]\n`;
    return {
      [`models/${name}.sql`]: query((parent) => `{{ ref('${flatName(parent)}') }}`),
      ...(checksKey && { [`models/${name}.yml`]: tests }),
    };
  },
  build: ["parse"],
  select: (table) => ["ls", "--select", `${flatName(table)}+`],
  firstLoad: ["build"],
  laterLoad: ["build"],
  database: "estate.duckdb",
  relation: flatName,
  run: (cwd, args, limitMilliseconds) => runPeer(PEER, { program: "dbt", args, cwd, limitMilliseconds }),
};
