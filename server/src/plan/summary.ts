import { counted, grouped, listed } from "../common/wording";
import { bareName } from "./names";
import { isLoad, type Plan, type PlanNode } from "./plan";

const NOUNS = ["table", "folder", "semantic model", "barrier"] as const;

const NOUN_OF: Record<PlanNode["kind"], (typeof NOUNS)[number]> = {
  table: "table",
  folder: "folder",
  model: "semantic model",
  endpoint_refresh: "barrier",
  onelake_publication: "barrier",
};

const NAMES_SHOWN = 3;

/** `Loads 4 tables in dependency order (1 selected and 3 descendants): Flight.Delay, Flight.Daily, … and 1 more.` */
export function summaryOf({ request, nodes }: Plan): string {
  if (nodes.length === 0) return request.stale ? "Nothing is stale." : "There is nothing to load.";
  const tally = { table: 0, folder: 0, "semantic model": 0, barrier: 0, selected: 0, ancestor: 0, descendant: 0 };
  for (const node of nodes) {
    tally[NOUN_OF[node.kind]]++;
    if (isLoad(node)) tally[node.reason]++;
  }
  const names = nodes.slice(0, NAMES_SHOWN).map((node) => (isLoad(node) ? bareName(node.subject) : node.id));
  if (nodes.length > NAMES_SHOWN) names.push(`${grouped(nodes.length - NAMES_SHOWN)} more`);
  const phrases = (words: readonly (keyof typeof tally)[]): string[] =>
    words.filter((word) => tally[word] > 0).map((word) => counted(tally[word], word));

  const added = phrases(["ancestor", "descendant"]);
  const seeds = `${grouped(tally.selected)} ${request.stale ? "stale" : "selected"}`;
  const why = added.length > 0 && tally.selected > 0 ? ` (${listed([seeds, ...added])})` : "";
  const order = nodes.some(({ upstream }) => upstream.length > 0) ? " in dependency order" : "";
  return `${request.reload ? "Reloads" : "Loads"} ${listed(phrases(NOUNS))}${order}${why}: ${listed(names)}.`;
}
