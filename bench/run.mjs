// Node 20 cannot run TypeScript, so the benchmark is bundled first.
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { build } from "esbuild";

const outfile = resolve("node_modules/.cache/bench.cjs");
const external = ["@duckdb/node-api", "@photostructure/sqlite", "pg-native"];
await build({
  entryPoints: ["bench/main.ts"],
  bundle: true,
  platform: "node",
  mainFields: ["module", "main"],
  loader: { ".py": "text" },
  external,
  outfile,
});
// Heddle's bundle holds DuckDB's JavaScript, which starts it faster, so the hand-written SQL gets the same.
await build({
  entryPoints: ["bench/programs/hand-written.cjs"],
  bundle: true,
  platform: "node",
  external: ["@duckdb/node-bindings"],
  outdir: resolve("node_modules/.cache"),
});
createRequire(import.meta.url)(outfile);
