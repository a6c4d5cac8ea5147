import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { HeddleError, type Problem } from "../estate/problem";
import { didYouMean, listed } from "../estate/wording";
import { CONFIGURATION_KEYS, FABRIC_KEYS } from "./estate-keys";
import type { EstateChoice, EstateSettings, Site } from "./estate-settings";
import { FileReading } from "./file-reading";
import { relativeName } from "./paths";
import { readText } from "./text";
import { expandFromEnvironment } from "./variables";
import { readWorkspaceConfig, workspaceEstate } from "./workspace-config";
import { readKeys } from "./yaml/keys";
import { plainText, type YamlNode } from "./yaml/node";
import { parseYaml } from "./yaml/parse";

export const CONFIGURATION_FILE = "heddle.yml";
export const WORKSPACE_CONFIG_FILE = "workspace-config.yml";

export interface Configuration {
  /** The file that was read, relative to the project's root. */
  readonly path: string;
  /** In written order. With problems, some may be missing or incomplete. */
  readonly estates: readonly EstateSettings[];
  readonly defaultEstate: EstateSettings | undefined;
  readonly problems: readonly Problem[];
}

type Estates = Pick<Configuration, "estates" | "defaultEstate">;
const NO_ESTATES: Estates = { estates: [], defaultEstate: undefined };

function configurationFileIn(directory: string): string | undefined {
  return [CONFIGURATION_FILE, WORKSPACE_CONFIG_FILE].find((name) => existsSync(join(directory, name)));
}

/** The nearest folder, from `directory` upward, that holds either configuration file. */
export function findProjectRoot(directory: string): string | undefined {
  for (let at = resolve(directory); ; at = dirname(at)) {
    if (configurationFileIn(at)) return at;
    if (dirname(at) === at) return undefined;
  }
}

/** Reads `heddle.yml`, or else `workspace-config.yml`. `text` stands in for the file's saved text. Never throws. */
export function readConfiguration(root: string, text?: string): Configuration {
  const path = configurationFileIn(root) ?? CONFIGURATION_FILE;
  return readFile(root, path, path === CONFIGURATION_FILE ? readEstates : readWorkspace, text);
}

function readFile(
  root: string,
  path: string,
  read: (node: YamlNode, file: FileReading) => Estates,
  text?: string,
): Configuration {
  try {
    const file = new FileReading(path, text ?? readText(root, path));
    return { path, ...(file.attempt(() => read(parseYaml(file.text), file)) ?? NO_ESTATES), problems: file.problems };
  } catch (error) {
    if (!(error instanceof HeddleError)) throw error;
    return { path, ...NO_ESTATES, problems: error.problems };
  }
}

function readWorkspace(node: YamlNode, file: FileReading): Estates {
  const estate = readWorkspaceConfig(node, file);
  return estate ? { estates: [estate], defaultEstate: estate } : NO_ESTATES;
}

function readEstates(node: YamlNode, file: FileReading): Estates {
  const { values, entries } = readKeys(node, CONFIGURATION_KEYS, CONFIGURATION_FILE, file);
  const written = entries.estates?.value;
  const names = written?.kind === "map" ? written.entries.map(({ key }) => key.text) : [];
  const wanted = values.default ?? names[0];
  if (wanted !== undefined && entries.default && !names.includes(wanted)) {
    const { message, ...remedy } = unknownEstate(wanted, names);
    file.report(entries.default.value, remedy.code, message, remedy);
  } else if (names.length === 0 && file.problems.length === 0) {
    file.report(entries.estates?.key ?? file.firstLine, "missing_key", `${CONFIGURATION_FILE} names no estate.`, {
      help: "The simplest is estates: { local: { engine: duckdb } }.",
    });
  }
  const estates = values.estates ?? [];
  return { estates, defaultEstate: estates.find(({ name }) => name === wanted) };
}

function unknownEstate(name: string, names: readonly string[]): Problem {
  const otherwise = names.length > 0 ? `Choose from ${listed(names, 10)}.` : undefined;
  return { code: "unknown_estate", message: `No estate is called ${name}.`, ...didYouMean(name, names, otherwise) };
}

/** The project and the estate that a command in `cwd` works on. Throws a `HeddleError` if there is none. */
export function locate(cwd: string, choice: EstateChoice): Site {
  const found = choice.project === undefined ? findProjectRoot(cwd) : resolve(cwd, choice.project);
  const root = found ?? resolve(cwd);
  if (choice.workspaceConfig !== undefined) {
    const path = relativeName(root, resolve(cwd, choice.workspaceConfig));
    return { root, settings: chooseEstate(readFile(root, path, readWorkspace), choice) };
  }
  if (choice.workspace !== undefined && choice.estate === undefined) {
    // As in Weaver, naming a workspace turns discovery off.
    return { root, settings: overridden(workspaceEstate(choice.workspace), choice) };
  }
  if (!configurationFileIn(root)) {
    throw new HeddleError({
      code: "no_project",
      message: `There is no ${CONFIGURATION_FILE} in ${root}${found ? "" : " or any folder above it"}.`,
      help: "Run heddle init to start a project, or name one with --project.",
    });
  }
  return { root, settings: chooseEstate(readConfiguration(root), choice) };
}

function chooseEstate({ estates, defaultEstate, problems }: Configuration, choice: EstateChoice): EstateSettings {
  if (problems.length > 0) throw new HeddleError(problems);
  const estate = choice.estate === undefined ? defaultEstate : estates.find(({ name }) => name === choice.estate);
  if (estate) return withNamesExpanded(overridden(estate, choice));
  const names = estates.map(({ name }) => name);
  throw new HeddleError(unknownEstate(choice.estate ?? "", names));
}

/** These names are no secrets, and a plan needs them before any engine opens. An engine expands the rest. */
function withNamesExpanded(settings: EstateSettings): EstateSettings {
  if (settings.engine === "sqlserver") return settings;
  const expand = (text: string | undefined): string | undefined => text && expandFromEnvironment(text);
  const targets = Object.fromEntries(
    Object.entries(settings.targets).map(([item, name]) => [item, expandFromEnvironment(name)]),
  );
  if (settings.engine !== "fabric") return { ...settings, targets };
  return {
    ...settings,
    targets,
    workspace: expandFromEnvironment(settings.workspace),
    catalogue: expand(settings.catalogue),
    environment: expand(settings.environment),
    mirror: expand(settings.mirror),
  };
}

function overridden(estate: EstateSettings, choice: EstateChoice): EstateSettings {
  let settings = estate;
  for (const option of ["workspace", "catalogue", "environment"] as const) {
    const written = choice[option];
    if (written === undefined) continue;
    if (settings.engine !== "fabric") {
      throw new HeddleError({
        code: "option_needs_fabric",
        message: `--${option} applies only to a fabric estate, and ${estate.name} is a ${estate.engine} estate.`,
        help: "Leave it out, or choose another estate with --estate.",
      });
    }
    const line = new FileReading("", written);
    const value = line.attempt(() => FABRIC_KEYS[option].type.read(plainText(written, 0), `--${option}`, line));
    if (value === undefined) throw new HeddleError(line.problems.map(({ code, message }) => ({ code, message })));
    // Another workspace is another estate, whose runs are recorded apart.
    const moved = option === "workspace" && value !== settings.workspace;
    settings = { ...settings, [option]: value, name: moved ? workspaceEstate(value).name : settings.name };
  }
  return settings;
}
