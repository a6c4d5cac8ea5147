import fc from "fast-check";
import { expect, it } from "vitest";
import { cycleThrough, reachable, smallestFirstOrder, stronglyConnected } from "../../server/src/common/digraph";

const graphs = fc
  .integer({ min: 1, max: 12 })
  .chain((size) => fc.array(fc.uniqueArray(fc.nat(size - 1), { maxLength: 3 }), { minLength: size, maxLength: size }));

const above = (upstream: number[][], vertex: number) =>
  reachable(
    [vertex],
    (each) => upstream[each] ?? [],
    () => true,
  );

it("groups exactly the vertices that reach each other, upstream groups first", () => {
  fc.assert(
    fc.property(graphs, (upstream) => {
      const components = stronglyConnected(upstream);
      const groupOf = (vertex: number) => components.findIndex((component) => component.includes(vertex));
      expect(components.flat()).toHaveLength(upstream.length);
      for (const reader of upstream.keys()) {
        for (const producer of upstream.keys()) {
          const reads = above(upstream, reader).has(producer);
          const mutual = reader === producer || (reads && above(upstream, producer).has(reader));
          expect(groupOf(reader) === groupOf(producer)).toBe(mutual);
          if (reads) expect(groupOf(producer)).toBeLessThanOrEqual(groupOf(reader));
        }
      }
    }),
  );
});

it("finds a cycle in which each member reads the next, wherever a component has one", () => {
  fc.assert(
    fc.property(graphs, (upstream) => {
      for (const component of stronglyConnected(upstream)) {
        const [first = 0] = component;
        const cycle = cycleThrough(component, upstream);
        expect(cycle.length > 0).toBe(above(upstream, first).has(first));
        for (const [at, member] of cycle.entries()) expect(upstream[member]).toContain(cycle[(at + 1) % cycle.length]);
      }
    }),
  );
});

it("orders by the smallest ready vertex, and leaves out a cycle and its readers", () => {
  expect(smallestFirstOrder([[3], [], [0], [], [5], [4], [5]])).toEqual([1, 3, 0, 2]);
});

it("walks a ring of 200,000 without running out of stack", () => {
  const ring = Array.from({ length: 200_000 }, (_, vertex) => [(vertex + 1) % 200_000]);
  const [component = [], ...others] = stronglyConnected(ring);
  expect(others).toEqual([]);
  expect(cycleThrough(component, ring)).toHaveLength(200_000);
});
