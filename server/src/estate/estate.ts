import type { Problem } from "../common/problem";
import type { ItemKey, ObjectKey } from "./identity";
import type { LoadStatus } from "./load-status";

/** What a load fills. A model is a Power BI semantic model, whose load is a refresh. */
export type LoadKind = "table" | "folder" | "model";

/** What must catch up before one engine sees what another wrote. */
export type BarrierKind = "endpoint_refresh" | "onelake_publication";

/** An item, and where it is installed. Only an item in Fabric has a workspace or GUIDs. */
export interface InstalledItem extends ItemKey {
  readonly targetName: string;
  readonly workspaceName: string | null;
  readonly workspaceGuid: string | null;
  readonly targetItemGuid: string | null;
}

export function targetOf({ itemType, targetName }: InstalledItem): ItemKey {
  return { itemType, itemName: targetName };
}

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
  readonly item: InstalledItem;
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
  readonly items: ReadonlyMap<string, InstalledItem>;
  /** By target, then by ID: the order in which a plan breaks ties. */
  readonly objects: readonly EstateObject[];
  readonly byId: ReadonlyMap<string, EstateObject>;
  /** Pairs of objects that have one physical address. */
  readonly collisions: readonly (readonly [EstateObject, EstateObject])[];
}

export interface Estate {
  readonly graph: InstalledGraph;
  /** By each object's index. */
  readonly statuses: readonly (LoadStatus | undefined)[];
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
