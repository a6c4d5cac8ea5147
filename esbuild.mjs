import { existsSync, readFileSync } from "node:fs";
import { build } from "esbuild";

const { dependencies: nativeAddons } = JSON.parse(readFileSync("package.json", "utf8"));

const entryPoints = Object.fromEntries(
  Object.entries({
    heddle: "server/src/cli/main.ts",
    extension: "client/src/extension.ts",
  }).filter(([, file]) => existsSync(file)),
);

/** Large libraries get a bundle each, so that a command never parses one that it does not use. */
const separateLibraries = /^(got|tedious|pg|pg-logical-replication|@azure\/identity|vscode-languageserver\/node)$/;

const shared = {
  bundle: true,
  platform: "node",
  // Node loads native addons faster from CommonJS, and only there can the entry size libuv's thread pool.
  format: "cjs",
  target: "node20",
  mainFields: ["module", "main"],
  external: ["vscode", "pg-native", ...Object.keys(nativeAddons)],
  outdir: "dist",
  logLevel: "warning",
};

const libraries = {};
const splitLibraries = {
  name: "split-libraries",
  setup(bundler) {
    bundler.onResolve({ filter: separateLibraries }, ({ path }) => {
      const bundle = `libraries/${path.replace(/\W+/g, "-").replace(/^-/, "")}`;
      libraries[bundle] = path;
      return { path: `./${bundle}.js`, external: true };
    });
  },
};

await build({ ...shared, entryPoints, plugins: [splitLibraries], supported: { "dynamic-import": false } });
await build({ ...shared, entryPoints: libraries });
