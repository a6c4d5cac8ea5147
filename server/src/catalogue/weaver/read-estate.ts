// From a catalogue's tables to the estate that a plan is made from.

import type { Estate, InstalledGraph } from "../../estate/estate";
import { from, read, type Store } from "../store";
import type { CatalogueRows, StatusRows } from "./catalogue-rows";
import { installedGraph, objectsByRow } from "./installed-graph";
import type { LoadStatusRow } from "./rows";
import * as tables from "./tables";

const OBJECT = ["itemType", "itemName", "schemaName", "objectName"] as const;

/** Reads every table that planning needs, in one round trip. */
export function readCatalogueRows(store: Store): Promise<CatalogueRows> {
  return read(store, {
    installations: from(tables.INSTALLATION),
    registry: from(tables.REGISTRY, { fields: [...OBJECT, "objectType", "objectRole", "signature"] }),
    dependencies: from(tables.DEPENDENCY, {
      fields: [
        ...OBJECT,
        "reference",
        "referencedItemType",
        "referencedItemName",
        "referencedSchemaName",
        "referencedObjectName",
      ],
    }),
    shortcuts: from(tables.SHORTCUT),
    tableDictionary: from(tables.TABLE_DICTIONARY, { where: { isStatic: true } }),
    folderDictionary: from(tables.FOLDER_DICTIONARY, { where: { isStatic: true } }),
    models: from(tables.SEMANTIC_MODEL),
    modelTables: from(tables.SEMANTIC_MODEL_TABLE),
    mirrors: from(tables.MIRROR),
    statuses: from(tables.LOAD_STATUS),
  });
}

/** Reads only the rows of an estate that a load changes, for `withStatuses`. */
export function readStatusRows(store: Store): Promise<StatusRows> {
  return read(store, { statuses: from(tables.LOAD_STATUS) });
}

function loadState(graph: InstalledGraph, rows: StatusRows): Pick<Estate, "statuses" | "hasMirrorStatuses"> {
  const statuses = graph.objects.map((): LoadStatusRow | undefined => undefined);
  const byRow = objectsByRow(graph.objects);
  const place = (recorded: readonly LoadStatusRow[], mirrored: boolean): void => {
    for (const row of recorded) {
      const object = byRow.get(row);
      if (object?.mirrored === mirrored) statuses[object.index] = row;
    }
  };
  place(rows.statuses, false);
  place(rows.mirrorStatuses ?? [], true);
  return { statuses, hasMirrorStatuses: rows.mirrorStatuses !== undefined };
}

/** Throws a `catalogue_incompatible` problem if the rows do not describe a valid estate. */
export function estateOf(rows: CatalogueRows, installedBy: Estate["installedBy"]): Estate {
  const graph = installedGraph(rows);
  return { graph, installedBy, ...loadState(graph, rows) };
}

/** The estate with fresh load statuses. The graph is reused, so the indexes that planning cached for it stay valid. */
export function withStatuses(estate: Estate, rows: StatusRows): Estate {
  return { ...estate, ...loadState(estate.graph, rows) };
}
