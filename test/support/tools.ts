import { homedir } from "node:os";
import { join } from "node:path";

/** Where the scripts in `.ci/install` put the outside programs that tests use, and the benchmark its peers. */
export const toolsDirectory = process.env.HEDDLE_TOOLS ?? join(homedir(), ".cache", "heddle");
