import { accessSync, constants } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";

/** Where the scripts in `.ci/install` put the outside programs that tests use, and the benchmark its peers. */
export const toolsDirectory = process.env.HEDDLE_TOOLS ?? join(homedir(), ".cache", "heddle");

/** Finds an executable in the given directories, then on the PATH. */
export function findProgram(name: string, ...directories: string[]): string | undefined {
  const candidates = [...directories, ...(process.env.PATH ?? "").split(delimiter)].map((each) => join(each, name));
  return candidates.find((candidate) => {
    try {
      accessSync(candidate, constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}
