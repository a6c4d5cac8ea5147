// A lane is a limit on how many nodes run at once. Each engine says which lane a node is in.
import type { BarrierKind, LoadKind } from "./estate";
import { type ItemKey, itemId } from "./identity";

/** The limits that an estate's settings give. */
export interface Concurrency {
  readonly eachWarehouse: number;
  readonly allLakehouses: number;
}

export const DEFAULT_CONCURRENCY: Concurrency = { eachWarehouse: 4, allLakehouses: 4 };

/** What a node does, and where. */
export interface Work {
  readonly kind: LoadKind | BarrierKind;
  readonly target: ItemKey;
}

/** Lanes with the same name are one lane. */
export interface Lane {
  readonly name: string;
  readonly limit: number;
}

/** Each Warehouse has a lane of its own, and the Lakehouses share one. */
export function laneOfItem({ target }: Work, { eachWarehouse, allLakehouses }: Concurrency): Lane {
  return target.itemType === "Warehouse"
    ? { name: itemId(target), limit: eachWarehouse }
    : { name: "lakehouses", limit: allLakehouses };
}
