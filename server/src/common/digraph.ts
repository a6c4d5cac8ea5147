// Walks over a graph whose vertices are array indexes. No walk recurses, so a deep graph cannot overflow the stack.
import TinyQueue from "tinyqueue";

/** For each vertex, the vertices that it has an edge to. */
export type Adjacency = readonly (readonly number[])[];

const NONE = -1;

/**
 * The strongly connected components, by Tarjan's algorithm. Each component comes after those upstream of it, so an
 * acyclic graph comes back as single vertices in dependency order.
 */
export function stronglyConnected(upstream: Adjacency): number[][] {
  const finished = upstream.length;
  const rank = new Int32Array(upstream.length).fill(NONE);
  const lowest = new Int32Array(upstream.length);
  const nextEdge = new Int32Array(upstream.length);
  const open: number[] = [];
  const components: number[][] = [];
  let seen = 0;

  for (let root = 0; root < upstream.length; root++) {
    if (rank[root] !== NONE) continue;
    const path = [root];
    for (let vertex = path.at(-1); vertex !== undefined; vertex = path.at(-1)) {
      if (rank[vertex] === NONE) {
        rank[vertex] = lowest[vertex] = seen++;
        open.push(vertex);
      }
      const edge = nextEdge[vertex] ?? 0;
      const next = upstream[vertex]?.[edge];
      if (next === undefined) {
        path.pop();
        if (lowest[vertex] !== rank[vertex]) continue;
        const component = open.splice(open.lastIndexOf(vertex));
        for (const member of component) lowest[member] = finished;
        components.push(component);
      } else if (rank[next] === NONE) {
        path.push(next);
      } else {
        lowest[vertex] = Math.min(lowest[vertex] ?? 0, lowest[next] ?? 0);
        nextEdge[vertex] = edge + 1;
      }
    }
  }
  return components;
}

/**
 * A shortest cycle through the component's first vertex.
 * `[a, b, c]` means that a reads b, b reads c and c reads a. Empty for a single vertex that does not read itself.
 */
export function cycleThrough(component: readonly number[], upstream: Adjacency): number[] {
  const [first] = component;
  if (first === undefined) return [];
  const members = new Set(component);
  const readBy = reachable(
    [first],
    (vertex) => upstream[vertex] ?? [],
    (vertex) => members.has(vertex),
  );
  const cycle: number[] = [];
  for (let at = readBy.get(first); at !== undefined; at = at === first ? undefined : readBy.get(at)) cycle.push(at);
  return cycle.reverse();
}

/**
 * Breadth-first search. Maps each vertex that is one or more steps from a start to the vertex it was first reached
 * from, nearest first. Skips vertices that `admits` rejects. Here a vertex may be any value, not only an index.
 */
export function reachable<Vertex>(
  starts: Iterable<Vertex>,
  stepsFrom: (vertex: Vertex) => readonly Vertex[],
  admits: (vertex: Vertex) => boolean = () => true,
): Map<Vertex, Vertex> {
  const reachedFrom = new Map<Vertex, Vertex>();
  const leave = (vertex: Vertex): void => {
    for (const next of stepsFrom(vertex)) if (!reachedFrom.has(next) && admits(next)) reachedFrom.set(next, vertex);
  };
  for (const start of starts) leave(start);
  // A Map's iterator also visits entries added during the loop, so the Map serves as the queue.
  for (const vertex of reachedFrom.keys()) leave(vertex);
  return reachedFrom;
}

/** A topological order that always takes the smallest ready vertex. Omits cycles and everything downstream of them. */
export function smallestFirstOrder(upstream: Adjacency): number[] {
  const waiting = Int32Array.from(upstream, (producers) => producers.length);
  // Each vertex's readers are a linked list in typed arrays, which spares the garbage collector on a large plan.
  const edges = waiting.reduce((sum, count) => sum + count, 0);
  const firstEdge = new Int32Array(upstream.length).fill(NONE);
  const nextEdge = new Int32Array(edges);
  const readerOf = new Int32Array(edges);
  const ready = new TinyQueue<number>();
  let added = 0;
  upstream.forEach((producers, vertex) => {
    if (producers.length === 0) ready.push(vertex);
    for (const producer of producers) {
      readerOf[added] = vertex;
      nextEdge[added] = firstEdge[producer] ?? NONE;
      firstEdge[producer] = added++;
    }
  });
  const order: number[] = [];
  for (let vertex = ready.pop(); vertex !== undefined; vertex = ready.pop()) {
    order.push(vertex);
    for (let edge = firstEdge[vertex] ?? NONE; edge !== NONE; edge = nextEdge[edge] ?? NONE) {
      const reader = readerOf[edge] ?? 0;
      waiting[reader] = (waiting[reader] ?? 0) - 1;
      if (waiting[reader] === 0) ready.push(reader);
    }
  }
  return order;
}
