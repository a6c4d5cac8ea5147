// Builds Heddle, loads the flights example and packages the extension.
import { spawnSync } from "node:child_process";

const EXAMPLE = "examples/flights";
const heddle = (...words) => ["dist/heddle.js", ...words, "--project", EXAMPLE];

function step(title, ...commands) {
  console.log(`\n${title}`);
  for (const command of commands) {
    const { status } = spawnSync(process.execPath, command, { stdio: "inherit" });
    if (status !== 0) process.exit(status ?? 1);
  }
}

step("Building Heddle…", ["esbuild.mjs"]);
step(`Building and loading ${EXAMPLE}…`, heddle("build"), heddle("load"));
step(
  "The busiest airports:",
  heddle(
    "query",
    "--item",
    "Warehouse/Ops",
    "select code, name, flights, mean_delay from Flight.DelayByAirport order by flights desc limit 5",
  ),
);
step("Packaging the extension…", ["scripts/package.mjs"]);

console.log(`
Install the extension and open the example:

  code --install-extension heddle-${process.platform}-${process.arch}.vsix
  code ${EXAMPLE} ${EXAMPLE}/flights.load
`);
