import { Graph, layout } from "@dagrejs/dagre";
import type { Box, Scene } from "./scene";

export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Size {
  readonly width: number;
  readonly height: number;
}

/** The point is the box's centre. */
export interface PlacedBox extends Point, Size {
  readonly box: Box;
}

export interface Drawing extends Size {
  readonly boxes: readonly PlacedBox[];
  readonly edges: readonly { readonly from: string; readonly to: string; readonly path: string }[];
}

const BOX_HEIGHT = 44;
const CHARACTER_WIDTH = 7.2;

export function scaleToFit(drawing: Size, frame: Size): number {
  return Math.min(frame.width / drawing.width, frame.height / drawing.height, 1.1);
}

/** Lays the scene out left to right, or top to bottom if that fits the frame at a larger scale. */
export function draw(scene: Scene, frame: Size): Drawing {
  const across = place(scene, "LR");
  if (scaleToFit(across, frame) >= 1) return across;
  const down = place(scene, "TB");
  return scaleToFit(down, frame) > scaleToFit(across, frame) ? down : across;
}

function place({ boxes, edges }: Scene, rankdir: "LR" | "TB"): Drawing {
  const graph = new Graph().setGraph({ rankdir, nodesep: 16, edgesep: 10, ranksep: 40, marginx: 16, marginy: 16 });
  for (const [at, box] of boxes.entries()) {
    const label = box.kind === "node" ? box.node.name : box.label;
    const width = Math.min(Math.max(label.length * CHARACTER_WIDTH + 44, 164), 280);
    graph.setNode(String(at), { width, height: BOX_HEIGHT });
  }
  for (const [from, to] of edges) graph.setEdge(String(from), String(to), {});
  layout(graph);
  return {
    width: graph.graph().width,
    height: graph.graph().height,
    boxes: boxes.map((box, at) => ({ ...graph.node(String(at)), box })),
    edges: edges.map(([from, to]) => ({
      from: boxes[from]?.key ?? "",
      to: boxes[to]?.key ?? "",
      path: curve(graph.edge(String(from), String(to)).points),
    })),
  };
}

/** Rounds each corner by running between the midpoints on either side of it. */
function curve(points: readonly Point[]): string {
  return points
    .map(({ x, y }, at) => {
      const next = points[at + 1];
      if (at === 0 || !next) return `${at === 0 ? "M" : "L"}${x},${y}`;
      return `Q${x},${y} ${(x + next.x) / 2},${(y + next.y) / 2}`;
    })
    .join("");
}

/** The box that an arrow key moves to: the nearest in that direction, preferring boxes joined to `start`. */
export function nextBox({ boxes, edges }: Drawing, start: PlacedBox, way: Point): PlacedBox | undefined {
  const { key } = start.box;
  const joined = new Set(edges.flatMap(({ from, to }) => (from === key ? [to] : to === key ? [from] : [])));
  const ahead = boxes.flatMap((placed) => {
    const [dx, dy] = [placed.x - start.x, placed.y - start.y];
    const along = dx * way.x + dy * way.y;
    const aside = Math.abs(dx * way.y + dy * way.x);
    return along > 1 ? [{ placed, cost: along + aside * (joined.has(placed.box.key) ? 1 : 4) }] : [];
  });
  return ahead.sort((left, right) => left.cost - right.cost)[0]?.placed;
}
