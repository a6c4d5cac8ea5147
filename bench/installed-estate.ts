import type { CatalogueRows } from "../server/src/catalogue/weaver/catalogue-rows";
import { HeddleError } from "../server/src/common/problem";
import type { Estate } from "../server/src/estate/estate";
import type { Plan } from "../server/src/plan/plan";
import { planLoad } from "../server/src/plan/plan-load";
import { EVERYTHING } from "../server/src/plan/request";
import { catalogueOf, NOW } from "../test/support/catalogue";
import { qualified, type Table } from "./layered-estate";

export const ITEM = "Warehouse/Main";

/** The catalogue's rows once the tables have been built and loaded, for the rows that time planning alone. */
export function loadedCatalogue(tables: readonly Table[]): CatalogueRows {
  const sketches = tables.map((table) => [
    `${ITEM}/${qualified(table)}`,
    { reads: table.parents.map(qualified), loaded: 1 },
  ]);
  return catalogueOf(Object.fromEntries(sketches));
}

export function planEverything(estate: Estate): Plan {
  const planning = planLoad(EVERYTHING, estate, NOW);
  if (planning.outcome === "refused") throw new HeddleError(planning.problems);
  return planning.plan;
}
