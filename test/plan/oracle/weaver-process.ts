import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { toolsDirectory } from "../../support/tools";

const python = join(toolsDirectory, "weaver", "bin", "python");

/** For `describeNeeding`. */
export const WEAVER = { Weaver: existsSync(python) };

/** Runs one of this folder's scripts where Weaver is installed, with JSON in and out. */
export function askWeaverScript(script: string, question: unknown) {
  const options = { input: JSON.stringify(question), encoding: "utf8", maxBuffer: 2 ** 29 } as const;
  return JSON.parse(execFileSync(python, [join(import.meta.dirname, script)], options));
}
