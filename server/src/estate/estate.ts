// What is installed and how it last loaded: all that a plan is made from.
import type { ItemKey, ObjectKey } from "./identity";
import type { Problem } from "./problem";
import type { RowIndex } from "./row-index";
import type { InstallationRow, LoadStatusRow } from "./rows";

/** How a loadable runs, in Weaver's words. Heddle's own engines use the word for the same kind of object. */
export type LoadKind = "warehouse_procedure" | "python_table" | "python_folder" | "semantic_refresh";

/** What must catch up before one engine sees what another wrote. */
export type BarrierKind = "endpoint_refresh" | "onelake_publication";

/** Where a shortcut stands. The Registry need not list it. */
export type ShortcutAddress = Pick<EstateObject, "key" | "target">;

/** One way in which an object reads another. */
export interface Read {
  /** The index of what is read: through a logical shortcut, the shortcut's source. */
  readonly producer: number;
  readonly through: ShortcutAddress | null;
  readonly barrier: BarrierKind | null;
  /** How a semantic model's table holds what it reads, such as `directLake`. */
  readonly sourceMode?: string | null;
}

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
  /** Its rows and its load state belong to another estate. */
  readonly mirrored: boolean;
  /** In the order of their references. A logical shortcut reads its source. */
  readonly reads: readonly Read[];
  /** References to things outside the estate, which order nothing. */
  readonly external: readonly string[];
  /** References that name nothing installed. They refuse only a plan that reaches this object. */
  readonly unresolved: readonly Problem[];
  /** The indexes of the objects that it reads directly, and of those that read it. */
  readonly upstream: readonly number[];
  readonly downstream: readonly number[];
}

/** It changes only at a build, so whatever is derived from it may be kept beside it. */
export interface InstalledGraph {
  /** By item ID. */
  readonly items: ReadonlyMap<string, InstallationRow>;
  /** By target, then by ID: the order in which a plan breaks ties. */
  readonly objects: readonly EstateObject[];
  readonly byId: ReadonlyMap<string, EstateObject>;
  readonly byRow: Pick<RowIndex<EstateObject>, "get" | "find">;
  /** Pairs of objects that have one physical address. */
  readonly collisions: readonly (readonly [EstateObject, EstateObject])[];
}

export interface Estate {
  readonly graph: InstalledGraph;
  /** Each object's LoadStatus row, by its index. */
  readonly statuses: readonly (LoadStatusRow | undefined)[];
  /** Only an estate that Weaver installed has barriers, and it keeps Weaver's rule for staleness. */
  readonly installedBy: "heddle" | "weaver";
  /** Whether `statuses` holds what the mirrored catalogue recorded for the mirrored objects. */
  readonly hasMirrorStatuses: boolean;
  /** Made from a project's files, before any build or sign-in, so it has no load state. */
  readonly preview?: boolean;
  /** A Fabric workspace with no catalogue. It holds only semantic models, and a run records nothing. */
  readonly uncatalogued?: boolean;
}

export type Loadable = EstateObject & { readonly loadKind: LoadKind };

export function isLoadable(object: EstateObject): object is Loadable {
  return object.loadKind !== null;
}

/** The object at an index that the same graph gave. */
export function objectAt({ objects }: Pick<InstalledGraph, "objects">, index: number): EstateObject {
  const object = objects[index];
  if (!object) throw new RangeError(`The graph has no object ${index}.`);
  return object;
}

/** Works something out from a graph or an estate once, and keeps it for as long as that lives. */
export function derived<From extends object, Value>(derive: (from: From) => Value): (from: From) => Value {
  const kept = new WeakMap<From, Value>();
  return (from) => {
    const value = kept.get(from) ?? derive(from);
    kept.set(from, value);
    return value;
  };
}
