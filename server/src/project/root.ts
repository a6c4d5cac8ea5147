import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

export const CONFIGURATION_FILE = "heddle.yml";
export const WORKSPACE_CONFIG_FILE = "workspace-config.yml";

export function configurationFileIn(directory: string): string | undefined {
  return [CONFIGURATION_FILE, WORKSPACE_CONFIG_FILE].find((name) => existsSync(join(directory, name)));
}

/** The nearest folder, from `directory` upward, that holds either configuration file. */
export function findProjectRoot(directory: string): string | undefined {
  for (let at = resolve(directory); ; at = dirname(at)) {
    if (configurationFileIn(at)) return at;
    if (dirname(at) === at) return undefined;
  }
}
