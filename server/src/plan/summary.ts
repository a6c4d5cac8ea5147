import { counted, grouped, listed } from "../estate/wording";
import { bareName } from "./names";
import type { Plan, PlanNode } from "./plan";

const NOUNS = ["table", "folder", "semantic model", "barrier"] as const;

function nounOf({ kind, subject }: PlanNode): (typeof NOUNS)[number] {
  if (!subject) return "barrier";
  if (kind === "semantic_refresh") return "semantic model";
  return kind === "python_folder" ? "folder" : "table";
}

const NAMES_SHOWN = 3;

/** `Loads 4 tables in dependency order (1 selected and 3 descendants): Flight.Delay, Flight.Daily, … and 1 more.` */
export function summaryOf({ request, nodes }: Plan): string {
  if (nodes.length === 0) return request.stale ? "Nothing is stale." : "There is nothing to load.";
  const tally = new Map<string, number>();
  const count = (word: string): unknown => tally.set(word, (tally.get(word) ?? 0) + 1);
  const names: string[] = [];
  for (const node of nodes) {
    count(nounOf(node));
    if (node.subject) count(node.reason);
    names.push(node.subject ? bareName(node.subject) : node.id);
  }
  const phrases = (words: readonly string[]): string[] =>
    words.filter((word) => tally.has(word)).map((word) => counted(tally.get(word) ?? 0, word));

  const added = phrases(["ancestor", "descendant"]);
  const seeds = `${grouped(tally.get("selected") ?? 0)} ${request.stale ? "stale" : "selected"}`;
  const why = added.length > 0 && tally.has("selected") ? ` (${listed([seeds, ...added])})` : "";
  const order = nodes.some(({ upstream }) => upstream.length > 0) ? " in dependency order" : "";
  return `${request.reload ? "Reloads" : "Loads"} ${listed(phrases(NOUNS))}${order}${why}: ${listed(names, NAMES_SHOWN)}.`;
}
