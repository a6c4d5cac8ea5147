import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SqliteStore } from "../catalogue/sqlite-store";
import type { Site } from "../project/estate-settings";

/** Where an estate keeps whatever it has on this machine. */
export function localDirectory({ root, settings }: Site): string {
  return join(root, ".heddle", settings.name);
}

/** Makes the estate's directory, which ignores itself in git. */
export function makeLocalDirectory(site: Site): string {
  const directory = localDirectory(site);
  const ignore = join(directory, ".gitignore");
  if (!existsSync(ignore)) {
    mkdirSync(directory, { recursive: true });
    writeFileSync(ignore, "*\n");
  }
  return directory;
}

export function localStore(site: Site): SqliteStore {
  return new SqliteStore(join(localDirectory(site), "catalogue.sqlite"), () => makeLocalDirectory(site));
}
