// The selector `PowerBI` stands for every semantic model in a project's PowerBI folder, and `PowerBI/Name` for the
// models in one subfolder.

import { compareText } from "../common/text";
import { nearest, suggesting } from "../common/wording";
import { type PlanMessage, type Planning, refusal } from "./plan";
import type { LoadRequest } from "./request";

export interface Selectors {
  /** The folder that holds `PowerBI`, for messages. */
  readonly source: string;
  /** The item IDs that each selector stands for. */
  readonly models: ReadonlyMap<string, readonly string[]>;
}

export const NO_SELECTORS: Selectors = { source: "the project", models: new Map() };

export const isSelector = (item: string): boolean => /^PowerBI(\/|$)/.test(item);

/** Calls `plan` with a copy of the request in which each selector is replaced by its models. */
export function withSelectorsExpanded(
  request: LoadRequest,
  { source, models }: Selectors,
  plan: (expanded: LoadRequest) => Planning,
): Planning {
  if (!request.items.some(isSelector)) return plan(request);
  const items = request.items.map((item) =>
    isSelector(item) ? [...new Set(models.get(item))].sort(compareText) : [item],
  );
  const problems = request.items.flatMap((item, index) => {
    if (items[index]?.length) return [];
    const suggestion = models.has(item) ? undefined : nearest(item, models.keys());
    const remedy = suggesting(suggestion, "Name the folder that holds PowerBI with --source.");
    const word = { field: "items", index } as const;
    return [refusal("selector_empty", `${item} holds no semantic model in ${source}.`, { ...remedy, word })];
  });
  if (problems.length > 0) return { outcome: "refused", problems };

  // A message about a model points at the selector that was typed for it.
  const typedAt = items.flatMap((expanded, index) => expanded.map(() => index));
  const atTypedWord = (message: PlanMessage): PlanMessage =>
    message.word?.field === "items" && message.word.index !== undefined
      ? { ...message, word: { field: "items", index: typedAt[message.word.index] } }
      : message;
  const planning = plan({ ...request, items: items.flat() });
  return planning.outcome === "refused"
    ? { ...planning, problems: planning.problems.map(atTypedWord) }
    : { ...planning, plan: { ...planning.plan, messages: planning.plan.messages.map(atTypedWord) } };
}
