import type { CatalogueRows } from "../server/src/estate/catalogue-rows";
import { catalogueOf } from "../test/support/catalogue";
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
