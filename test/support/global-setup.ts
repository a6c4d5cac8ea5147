import { execFileSync } from "node:child_process";

/** Tests of the command line and the editor run the real bundle. */
export default function bundle() {
  execFileSync(process.execPath, ["esbuild.mjs"], { stdio: "inherit" });
}
