// Installs the dependencies if they are missing, so that `npm start` and `npm test` work on a fresh clone.
// A global install from git needs it too, as npm then prepares the clone without installing anything into it.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

// npm writes this file last, so an install that was cut short is done again.
if (!existsSync("node_modules/.package-lock.json")) {
  console.log("Installing dependencies…");
  execSync("npm ci --include=dev --global=false --ignore-scripts --no-audit --no-fund --loglevel=error", {
    stdio: "inherit",
  });
}
