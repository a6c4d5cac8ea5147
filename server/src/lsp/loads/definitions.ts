import type { Location } from "vscode-languageserver/node";
import { placeOfPlan } from "../../command/saved-plans";
import { patternMatches } from "../../plan/names";
import { locationOf, type OpenFile } from "../open-file";
import { loadAt, valueAt } from "./analysis";

const MOST_LOCATIONS = 200;

/** Goes from `--name` to the matching documents, `--plan` to the saved plan, and `--estate` to the configuration. */
export async function definitions(file: OpenFile, offset: number): Promise<Location[]> {
  const load = await loadAt(file, offset);
  const argument = load && valueAt(load, offset);
  if (!load?.project || !argument) return [];
  const { project, view, command } = load;
  const { root, files } = project;
  if (argument.flag === "--plan") {
    return (files.savedPlans().byLabel.get(argument.value) ?? []).map((plan) => locationOf(root, placeOfPlan(plan)));
  }
  if (argument.flag === "--estate") return [locationOf(root, { file: project.configuration.path })];
  if (argument.flag !== "--name" || !view) return [];
  return patternMatches(argument.value, command.request.items, view.estate.graph)
    .slice(0, MOST_LOCATIONS)
    .flatMap(({ key }) => files.placeOf(key) ?? [])
    .map((place) => locationOf(root, place));
}
