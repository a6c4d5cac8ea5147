import { describe, it } from "vitest";

export { findProgram, toolsDirectory } from "./tools";

/**
 * A suite that needs outside programs, given as name -> whatever was found.
 * A missing one skips the suite with its reason, or fails it when HEDDLE_TEST_NO_SKIPS is set.
 */
export function describeNeeding(programs: Record<string, unknown>, title: string, suite: () => void) {
  const missing = Object.keys(programs).filter((name) => !programs[name]);
  if (missing.length === 0) return describe(title, suite);
  const reason = `needs ${missing.join(" and ")}; see .ci/install`;
  return it(title, (test) => {
    if (process.env.HEDDLE_TEST_NO_SKIPS) throw new Error(reason);
    test.skip(reason);
  });
}
