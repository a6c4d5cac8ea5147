import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const { dependencies: nativeAddons } = JSON.parse(readFileSync("package.json", "utf8"));

const entryPoints = Object.fromEntries(
  Object.entries({
    heddle: "server/src/cli/main.ts",
    extension: "client/src/extension.ts",
  }).filter(([, file]) => existsSync(file)),
);

/** Large libraries get a bundle each, so that a command never parses one that it does not use. */
const separateLibraries =
  /^(got|tinyglobby|\.\/\w+\.library|pg|@azure\/identity|vscode-languageserver\/node)$/;

const shared = {
  bundle: true,
  platform: "node",
  // Node loads native addons faster from CommonJS, and only there can the entry size libuv's thread pool.
  format: "cjs",
  target: "node20",
  mainFields: ["module", "main"],
  external: ["vscode", "pg-native", ...Object.keys(nativeAddons)],
  loader: { ".py": "text" },
  outdir: "dist",
  logLevel: "warning",
};

const libraries = {};
const splitLibraries = {
  name: "split-libraries",
  setup(bundler) {
    bundler.onResolve({ filter: separateLibraries }, ({ path, resolveDir }) => {
      const bundle = `libraries/${path.replace(/\W+/g, "-").replace(/^-/, "")}`;
      libraries[bundle] = path.startsWith(".") ? join(resolveDir, path) : path;
      return { path: `./${bundle}.js`, external: true };
    });
  },
};

/** tedious is always handed a token, so it need not load a sign-in library that is larger than itself. */
const tediousWithoutSignIn = {
  name: "tedious-without-sign-in",
  setup(bundler) {
    bundler.onResolve({ filter: /^@azure\/identity$/ }, ({ path, importer }) =>
      /node_modules.tedious/.test(importer) ? { path, namespace: "empty" } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: "empty" }, () => ({ contents: "" }));
  },
};

await build({ ...shared, entryPoints, plugins: [splitLibraries], supported: { "dynamic-import": false } });
await build({
  ...shared,
  entryPoints: libraries,
  plugins: [tediousWithoutSignIn],
  // The library that opens a browser for a sign-in reads its own URL as it loads, which CommonJS lacks.
  define: { "import.meta.url": "bundleUrl" },
  banner: { js: '"use strict"; const bundleUrl = require("node:url").pathToFileURL(__filename).href;' },
});
await build({
  entryPoints: ["client/webview/main.tsx", "client/webview/main.css"],
  bundle: true,
  minify: true,
  target: "es2022",
  outdir: "dist/webview",
  logLevel: "warning",
});
