// Without a catalogue there is no graph or load state, so a run can only refresh explicitly named semantic models.

import { didYouMean } from "../common/wording";
import type { InstalledGraph } from "../estate/estate";
import { type PlanMessage, refusal } from "./plan";
import type { LoadRequest } from "./request";

const NAME_A_CATALOGUE = "Name it with catalogue: in the configuration, or with --catalogue Warehouse/NAME.";
const NAME_MODELS = `${NAME_A_CATALOGUE} Without one, name the semantic models to refresh.`;
const FLAGS = ["stale", "reload", "ancestors", "descendants"] as const;

export function uncataloguedProblems(request: LoadRequest, graph: InstalledGraph): PlanMessage[] {
  const needing = (what: string, remedy: Pick<PlanMessage, "help" | "word">): PlanMessage =>
    refusal("catalogue_needed", `${what} needs a Weaver catalogue.`, remedy);
  const help = NAME_A_CATALOGUE;
  return [
    ...(request.items.length === 0 ? [needing("Loading every item", { help: NAME_MODELS })] : []),
    ...request.items.flatMap((typed, index) => {
      const word = { field: "items", index } as const;
      if (graph.items.has(typed)) return [];
      if (!typed.startsWith("SemanticModel/")) return [needing(`Loading ${typed}`, { help: NAME_MODELS, word })];
      const message = `The workspace has no model for ${typed}, or has more than one of that name.`;
      return [refusal("model_not_found", message, { ...didYouMean(typed, graph.items.keys()), word })];
    }),
    ...request.names.map((_, index) => needing("--name", { help, word: { field: "names", index } })),
    ...FLAGS.filter((field) => request[field]).map((field) => needing(`--${field}`, { help, word: { field } })),
  ];
}
