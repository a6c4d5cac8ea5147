import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SqliteStore } from "../catalogue/stores/sqlite";
import type { Deployment } from "../estate/settings";

/** The directory for an estate's local files. */
export function localDirectory({ root, settings }: Deployment): string {
  return join(root, ".heddle", settings.name);
}

/** Creates the estate's directory, with a `.gitignore` that ignores everything in it. */
export function makeLocalDirectory(deployment: Deployment): string {
  const directory = localDirectory(deployment);
  const ignore = join(directory, ".gitignore");
  if (!existsSync(ignore)) {
    mkdirSync(directory, { recursive: true });
    writeFileSync(ignore, "*\n");
  }
  return directory;
}

export function localStore(deployment: Deployment): SqliteStore {
  return new SqliteStore(join(localDirectory(deployment), "catalogue.sqlite"), () => makeLocalDirectory(deployment));
}
