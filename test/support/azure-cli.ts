import { chmodSync, existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { scratchDirectory } from "./files";

/**
 * An `az` that gives tokens from nowhere: `RESOURCE#1`, `RESOURCE#2` and so on, each with `minutes` to live.
 * Its `env` also blanks any service principal, so that no test can sign in for real.
 */
export function fakeAzureCli({ minutes = 60, signedIn = true } = {}) {
  const answer = `echo "$6" >> "$0.log"
    echo "{\\"accessToken\\": \\"$6#$(grep -c . "$0.log")\\", \\"expires_on\\": $(($(date +%s) + ${minutes * 60}))}"`;
  const refusal = `echo "ERROR: Please run 'az login' to setup account." >&2; exit 1`;
  const directory = scratchDirectory({ az: `#!/bin/sh\n${signedIn ? answer : refusal}\n` });
  const [program, log] = [join(directory, "az"), join(directory, "az.log")];
  chmodSync(program, 0o755);
  const principal = ["TENANT_ID", "CLIENT_ID", "CLIENT_SECRET", "CLIENT_CERTIFICATE_PATH"];
  return {
    env: {
      PATH: `${directory}${delimiter}${process.env.PATH}`,
      ...Object.fromEntries(principal.map((name) => [`AZURE_${name}`, ""])),
    },
    /** The resource of each token that it has given. */
    asked: () => (existsSync(log) ? readFileSync(log, "utf8").trim().split("\n") : []),
  };
}
