// Warnings and information about a valid plan.

import type { Instant } from "../common/instant";
import { counted, listed } from "../common/wording";
import { type Estate, type InstalledGraph, objectAt } from "../estate/estate";
import { isHealthSubject } from "../estate/health";
import type { Boundary } from "./items";
import type { Lineage } from "./lineage";
import { nameOfNode, type PlanMessage, type PlanNode, subjectsOf } from "./plan";
import type { LoadRequest } from "./request";
import { isStale, relatives, type Selection } from "./selection";

const FIRST_NAME = { field: "names", index: 0 } as const;

export function unorderedRelatives(selection: Selection, lineage: Lineage, graph: InstalledGraph): PlanMessage[] {
  for (const reader of selection.indexes) {
    const link = lineage.linksOf(reader).find(({ producer }) => producer !== reader);
    if (!link) continue;
    const pair = `${objectAt(graph, reader).id} may read the old rows of ${objectAt(graph, link.producer).id}`;
    return [
      {
        severity: "warning",
        code: "names_unordered",
        message: `A named run has no order, so ${pair}.`,
        help: "Add --ordered to run in dependency order.",
        addition: "--ordered",
        word: FIRST_NAME,
      },
    ];
  }
  return [];
}

export function reloadedTables(nodes: readonly PlanNode[], { reload }: LoadRequest): string[] {
  return reload ? nodes.filter(({ kind }) => kind === "table").map(nameOfNode) : [];
}

export function emptiedTables(nodes: readonly PlanNode[], request: LoadRequest): PlanMessage[] {
  const tables = reloadedTables(nodes, request);
  if (tables.length === 0) return [];
  return [
    {
      severity: "warning",
      code: "reload_empties_tables",
      message: `--reload will empty ${counted(tables.length, "table")} and load from zero: ${listed(tables)}.`,
      help: "Rows that a source no longer has will be gone.",
      word: { field: "reload" },
    },
  ];
}

/** Reports the stale loadables that `--ancestors` would add. Only `--name` can leave a stale ancestor unselected. */
export function stalePrerequisites(
  seeds: readonly number[],
  selection: Selection,
  boundary: Boundary,
  estate: Estate,
  asOf: Instant,
): PlanMessage[] {
  const behind = relatives(seeds, "upstream", boundary, estate.graph)
    .filter((index) => !selection.has(index) && isStale(estate, index, asOf))
    .map((index) => objectAt(estate.graph, index).id);
  if (behind.length === 0) return [];
  return [
    {
      severity: "info",
      code: "stale_prerequisite",
      message: `The selection depends on ${listed(behind, 3)}, which ${behind.length > 1 ? "are" : "is"} stale and will not load.`,
      help: "Add --ancestors to load its prerequisites first.",
      addition: "--ancestors",
      word: FIRST_NAME,
    },
  ];
}

export function externalReads(nodes: readonly PlanNode[]): PlanMessage[] {
  const messages: PlanMessage[] = [];
  for (const { id, external } of subjectsOf(nodes)) {
    for (const reference of external) {
      const message = `${id} reads ${reference}, which is outside the estate and orders nothing.`;
      messages.push({ severity: "info", code: "dependency_external", message });
    }
  }
  return messages;
}

export function staleMirrors(boundary: Boundary, estate: Estate, asOf: Instant): PlanMessage[] {
  const behind = estate.graph.objects
    .filter((object) => object.mirrored && isHealthSubject(object) && boundary.holds(object.index))
    .filter(({ index }) => isStale(estate, index, asOf))
    .map(({ id }) => id);
  if (behind.length === 0) return [];
  return [
    {
      severity: "warning",
      code: "stale_mirrored",
      message: `${counted(behind.length, "mirrored object is", "mirrored objects are")} behind: ${listed(behind, 3)}.`,
      help: "A mirrored object loads in the estate that it mirrors.",
      word: { field: "stale" },
    },
  ];
}
