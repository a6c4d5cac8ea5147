// Downloads VS Code, and runs ./driver/suite.cjs in it on a copy of the example.
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { runTests } from "@vscode/test-electron";

const home = mkdtempSync(join(tmpdir(), "heddle-desktop-"));
const project = join(home, "flights");
cpSync("examples/flights", project, { recursive: true, filter: (path) => !path.includes(".heddle") });
try {
  await runTests({
    extensionDevelopmentPath: [resolve("."), resolve("test/editor/driver")],
    extensionTestsPath: resolve("test/editor/driver/suite.cjs"),
    launchArgs: [project, "--disable-extensions", "--disable-telemetry", `--user-data-dir=${join(home, "profile")}`],
  });
} finally {
  rmSync(home, { recursive: true, force: true });
}
