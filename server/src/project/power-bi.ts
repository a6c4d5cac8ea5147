// Finds the semantic models in a project's PowerBI folder.
import { type Dirent, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { LoadRequest } from "../plan/request";
import { isSelector, type Selectors } from "../plan/selectors";
import { isSkipped } from "./layout";

function entriesOf(directory: string): Dirent[] {
  const entries = existsSync(directory) ? readdirSync(directory, { withFileTypes: true }) : [];
  return entries.filter(({ name }) => !isSkipped(name));
}

/** A model is a folder `Name.SemanticModel` at any depth, or a file `Name.tmdl` at the top of a Power BI project. */
function modelsIn(directory: string, atTop = true): string[] {
  return entriesOf(directory).flatMap((entry) => {
    const [, model] = (entry.isDirectory() ? /^(.+)\.SemanticModel$/ : /^(.+)\.tmdl$/).exec(entry.name) ?? [];
    if (model && (atTop || entry.isDirectory())) return `SemanticModel/${model}`;
    return entry.isDirectory() ? modelsIn(join(directory, entry.name), false) : [];
  });
}

/** Maps each selector, `PowerBI` or `PowerBI/PROJECT`, to the item IDs of its models. */
function selectorsOf(source: string): Map<string, string[]> {
  const projects = entriesOf(join(source, "PowerBI"))
    .filter((entry) => entry.isDirectory() && entry.name !== "annotations")
    .map(({ name }): [string, string[]] => [`PowerBI/${name}`, modelsIn(join(source, "PowerBI", name))]);
  return new Map([...projects, ["PowerBI", projects.flatMap(([, models]) => models)]]);
}

/** The item IDs of every semantic model in a project. */
export function semanticModelsOf(root: string): string[] {
  return selectorsOf(root).get("PowerBI") ?? [];
}

/** `source` is the folder that holds `PowerBI`. It is read only for a request that has a selector. */
export function readSelectors(source: string, { items }: LoadRequest): Selectors {
  return { source, models: items.some(isSelector) ? selectorsOf(source) : new Map() };
}
