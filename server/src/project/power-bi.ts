// `PowerBI` and `PowerBI/Name` stand for the semantic models in a project's PowerBI folder, or in one folder of it.
import { type Dirent, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Estate } from "../estate/estate";
import { compareText } from "../estate/identity";
import type { Instant } from "../estate/instant";
import { nearest, suggesting } from "../estate/wording";
import { type PlanMessage, type Planning, refusal } from "../plan/plan";
import { planLoad } from "../plan/plan-load";
import type { LoadRequest } from "../plan/request";
import { isSkipped } from "./layout";

const isSelector = (item: string): boolean => /^PowerBI(\/|$)/.test(item);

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

/** The models that each selector stands for. */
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

/** Plans a request whose items may hold selectors. `source` is the folder that holds `PowerBI`. */
export function planSelecting(request: LoadRequest, estate: Estate, now: Instant, source: string): Planning {
  if (!request.items.some(isSelector)) return planLoad(request, estate, now);
  const selectors = selectorsOf(source);
  const items = request.items.map((item) =>
    isSelector(item) ? [...new Set(selectors.get(item))].sort(compareText) : [item],
  );
  const problems = request.items.flatMap((item, index) => {
    if (items[index]?.length) return [];
    const suggestion = selectors.has(item) ? undefined : nearest(item, selectors.keys());
    const remedy = suggesting(suggestion, "Name the folder that holds PowerBI with --source.");
    const word = { field: "items", index } as const;
    return [refusal("selector_empty", `${item} holds no semantic model in ${source}.`, { ...remedy, word })];
  });
  if (problems.length > 0) return { outcome: "refused", problems };

  // What is said of a model is said at the selector that stands for it.
  const typedAt = items.flatMap((expanded, index) => expanded.map(() => index));
  const atTypedWord = (message: PlanMessage): PlanMessage =>
    message.word?.field === "items" && message.word.index !== undefined
      ? { ...message, word: { field: "items", index: typedAt[message.word.index] } }
      : message;
  const planning = planLoad({ ...request, items: items.flat() }, estate, now);
  return planning.outcome === "refused"
    ? { ...planning, problems: planning.problems.map(atTypedWord) }
    : { ...planning, plan: { ...planning.plan, messages: planning.plan.messages.map(atTypedWord) } };
}
