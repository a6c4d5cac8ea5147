// Finds the dependencies among selected loadables, including those that pass through omitted objects.
// An object is "omitted" if it is within the requested items but not selected, such as a View.
import { reachable } from "../common/digraph";
import { type EstateObject, type InstalledGraph, objectAt, type Read } from "../estate/estate";
import { itemId, logicalId } from "../estate/identity";
import type { Boundary } from "./items";
import type { Selection } from "./selection";

/**
 * An object upstream of a consumer. `crossing` is the read on the path between them that needs a barrier, if any.
 * Where several reads do, it is the one nearest to the consumer.
 */
export interface Link {
  readonly producer: number;
  readonly crossing: Read | null;
}

export interface Lineage {
  /** Every omitted object that the selection reads, directly or through other omitted objects. */
  readonly omitted: readonly number[];
  /** The omitted objects that are also downstream of a selected loadable, and so lie between selected loadables. */
  readonly crossed: ReadonlySet<number>;
  /** Whether the consumer reads only selected loadables, with no barriers. If so, there is no need for `linksOf`. */
  readsDirectly(consumer: EstateObject): boolean;
  /** One link to each selected loadable that the consumer reads with nothing selected in between. */
  linksOf(consumer: number): Link[];
}

/** The omitted objects downstream of the selection. Each reads the selection directly, or reads an earlier member. */
function fedBySelection(omitted: readonly number[], selection: Selection, graph: InstalledGraph): Set<number> {
  const fedDirectly: number[] = [];
  const readers = new Map<number, number[]>();
  for (const index of omitted) {
    for (const producer of objectAt(graph, index).upstream) {
      if (selection.has(producer)) fedDirectly.push(index);
      else if (!readers.get(producer)?.push(index)) readers.set(producer, [index]);
    }
  }
  return new Set([...fedDirectly, ...reachable(fedDirectly, (index) => readers.get(index) ?? []).keys()]);
}

/**
 * Names what a read's barrier waits for.
 * Reads with the same name are equivalent, so a walk visits an object only once for each name.
 */
function crossingName({ barrier, producer, through }: Read, graph: InstalledGraph): string {
  if (barrier === "endpoint_refresh") return itemId(objectAt(graph, producer).target);
  return through ? logicalId({ ...through.key, ...through.target }) : "model";
}

export function traceLineage(selection: Selection, boundary: Boundary, graph: InstalledGraph): Lineage {
  const isOmitted = (index: number): boolean => !selection.has(index) && boundary.holds(index);
  const omitted = [...reachable(selection.indexes, (index) => objectAt(graph, index).upstream, isOmitted).keys()];
  const crossed = fedBySelection(omitted, selection, graph);
  const matters = ({ producer }: Read): boolean => selection.has(producer) || crossed.has(producer);

  // Shortens chains. Where omitted view C reads only omitted view B, C is given B's reads, so a walk skips B.
  const readsBeyond = new Map<number, readonly Read[]>();
  for (const index of crossed) {
    const reads = objectAt(graph, index).reads.filter(matters);
    const only = reads.length === 1 && reads[0]?.barrier === null ? readsBeyond.get(reads[0].producer) : undefined;
    readsBeyond.set(index, only ?? reads);
  }

  // Walks in the same order as Weaver. Where two barriers lie between a pair of loads, the order decides which is used.
  const linksOf = (consumer: number): Link[] => {
    const links = new Map<number, Link>();
    const seen = new Set<number | string>();
    const frontier: Link[] = [{ producer: consumer, crossing: null }];
    for (let step = frontier.pop(); step; step = frontier.pop()) {
      for (const read of readsBeyond.get(step.producer) ?? objectAt(graph, consumer).reads) {
        const { producer } = read;
        const crossing = step.crossing ?? (read.barrier && read);
        if (selection.has(producer)) {
          if (!links.get(producer)?.crossing) links.set(producer, { producer, crossing });
        } else if (crossed.has(producer)) {
          const visit = crossing ? `${producer} ${crossingName(crossing, graph)}` : producer;
          if (!seen.has(visit)) frontier.push({ producer, crossing });
          seen.add(visit);
        }
      }
    }
    return [...links.values()];
  };
  const isDirect = ({ producer, barrier }: Read): boolean => barrier === null && selection.has(producer);
  return { omitted, crossed, readsDirectly: ({ reads }) => reads.every(isDirect), linksOf };
}
