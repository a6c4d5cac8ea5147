// Finds the tables of schema `_` that SQL may read through views. `_.Log` is large, so it is copied only if needed.

import { reachable } from "../common/digraph";
import { statementsOf } from "../estate/definition";
import type { InstalledGraph } from "../estate/estate";
import { catalogueTablesIn, installedFrom } from "./definitions";
import { DEFINITION } from "./heddle-tables";
import { from, read, type Store } from "./store";

export type ShownTables = (sql: string) => string[];

/** Lower-cases text and leaves only words between spaces, so that `[Raw].[Log]` and `raw.log` both contain ` log `. */
const plain = (text: string): string => ` ${text.toLowerCase()} `.replace(/[^\p{L}\p{N}_]+/gu, " ");

/**
 * Matches view names in the SQL text, because a `Dependencies` header may leave a view out of the graph. A false match
 * costs only a needless copy.
 */
export async function readShownTables(records: Store, graphOf: () => Promise<InstalledGraph>): Promise<ShownTables> {
  const { showing } = await read(records, { showing: from(DEFINITION, { where: { showsCatalogue: true } }) });
  if (showing.length === 0) return () => [];
  const id = (await graphOf()).objects.filter(({ loadKind }) => !loadKind).map((object) => object.id);
  const { rows } = await read(records, { rows: from(DEFINITION, { where: { id } }) });
  const views = rows.map(installedFrom).map(({ definition }) => ({
    name: plain(definition.key.object),
    text: plain(definition.kind === "shortcut" ? definition.target.object : (statementsOf(definition)[0]?.text ?? "")),
    tables: catalogueTablesIn(definition),
  }));
  const viewsNaming = (named: string): string[] =>
    views.filter(({ text }) => text.includes(named)).map(({ name }) => name);
  const shown = [...new Set(views.flatMap(({ tables }) => tables))].map((table) => {
    const direct = views.filter(({ tables }) => tables.includes(table)).map(({ name }) => name);
    return { table, names: [...direct, ...reachable(direct, viewsNaming).keys()] };
  });
  return (sql) => {
    const text = plain(sql);
    return shown.filter(({ names }) => names.some((name) => text.includes(name))).map(({ table }) => table);
  };
}
