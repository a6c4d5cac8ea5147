// What is installed and how it last loaded: all that a plan is made from.
import type { ItemKey, ObjectKey } from "./identity";
import type { InstallationRow, LoadStatusRow } from "./rows";

/** How a loadable runs, in Weaver's words. Heddle's own engines use the word for the same kind of object. */
export type LoadKind = "warehouse_procedure" | "python_table" | "python_folder" | "semantic_refresh";

/** A Table, View, Folder, shortcut or semantic model. */
export interface EstateObject {
  /** Its position in `InstalledGraph.objects`. */
  readonly index: number;
  /** The logical ID. */
  readonly id: string;
  readonly key: ObjectKey;
  readonly type: "Table" | "View" | "Folder" | "Schema" | "Semantic model";
  readonly role: "Data" | "Shortcut";
  /** The physical item that holds it. */
  readonly target: ItemKey;
  /** Null for an object that never loads. */
  readonly loadKind: LoadKind | null;
  readonly static: boolean;
  /** The indexes of the objects that it reads directly, and of those that read it. */
  readonly upstream: readonly number[];
  readonly downstream: readonly number[];
}

/** It changes only at a build, so whatever is derived from it may be kept beside it. */
export interface InstalledGraph {
  /** By item ID. */
  readonly items: ReadonlyMap<string, InstallationRow>;
  readonly objects: readonly EstateObject[];
  readonly byId: ReadonlyMap<string, EstateObject>;
}

export interface Estate {
  readonly graph: InstalledGraph;
  /** Each object's LoadStatus row, by its index. */
  readonly statuses: readonly (LoadStatusRow | undefined)[];
  /** Only an estate that Weaver installed has barriers, and it keeps Weaver's rule for staleness. */
  readonly installedBy: "heddle" | "weaver";
}
