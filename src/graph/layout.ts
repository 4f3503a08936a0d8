// Where the boxes and arrows of the SVG go.
import { Graph, layout } from "@dagrejs/dagre";
import { type Chart, type ChartEdge, type ChartNode, shorten } from "./chart.ts";
import { escalationTree } from "./escalation-tree.ts";

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  node: ChartNode;
  width: number;
}

export interface Arrow {
  edge: ChartEdge;
  points: Point[];
  label?: Point & { text: string };
}

export interface Drawing {
  boxes: Box[];
  arrows: Arrow[];
  width: number;
  height: number;
}

export const boxHeight = 52;
const margin = 20;

// Untangling edges takes more than linear time, and past this size nobody follows them anyway.
const mostEdgesToUntangle = 150;

function boxWidth({ name }: ChartNode): number {
  return Math.max(190, Math.min(name.length, 64) * 9 + 24);
}

function untangled({ nodes, edges }: Chart, depths: ReadonlyMap<string, number>): Drawing {
  const graph = new Graph({ multigraph: true });
  graph.setGraph({ nodesep: 36, edgesep: 22, ranksep: 46, marginx: margin, marginy: margin });
  // Numbered, because dagre keeps its nodes in a plain object.
  const ids = new Map(nodes.map(({ name }, at) => [name, `n${at}`]));
  const id = (name: string): string => ids.get(name) ?? "";
  for (const node of nodes) graph.setNode(id(node.name), { width: boxWidth(node), height: boxHeight });

  // Every edge is laid from the higher member down, so the ranks follow escalation and there is no cycle to break.
  const rank = (name: string): number => (depths.get(name) ?? 0) * nodes.length + Number(id(name).slice(1));
  const laid = edges.map((edge, at) => {
    const upward = rank(edge.to) < rank(edge.from);
    const [v, w] = upward ? [id(edge.to), id(edge.from)] : [id(edge.from), id(edge.to)];
    const text = edge.escalation ? "" : shorten(edge.key, 24);
    const size = edge.escalation
      ? { weight: 8 }
      : { width: text.length * 6.5 + 8, height: 16, labelpos: "c" };
    graph.setEdge(v, w, size, `e${at}`);
    return { edge, upward, text, reference: { v, w, name: `e${at}` } };
  });
  layout(graph);

  const arrows = laid.map(({ edge, upward, text, reference }): Arrow => {
    const { points, x, y } = graph.edge(reference);
    return {
      edge,
      points: upward ? points.toReversed() : points,
      ...(text === "" ? {} : { label: { x, y, text } }),
    };
  });
  const boxes = nodes.map((node): Box => ({ ...graph.node(id(node.name)), node }));
  return { boxes, arrows, width: graph.graph().width, height: graph.graph().height };
}

/** One member to a row, indented by hops, with escalation on the left and other delegation as arcs on the right. */
function outline(chart: Chart): Drawing {
  const boxes = escalationTree(chart).map(({ node, depth }, row): Box => {
    const width = boxWidth(node);
    return {
      node,
      width,
      x: 2 * margin + Math.min(depth, 20) * 40 + width / 2,
      y: margin + (row + 0.5) * (boxHeight + 16),
    };
  });
  const right = boxes.reduce((most, { x, width }) => Math.max(most, x + width / 2), 0);
  const byName = new Map(boxes.map((box) => [box.node.name, box]));
  const arrows = chart.edges.flatMap((edge): Arrow[] => {
    const [from, to] = [byName.get(edge.from), byName.get(edge.to)];
    if (from === undefined || to === undefined) return [];
    const side = (box: Box, sign: number): Point => ({ x: box.x + (sign * box.width) / 2, y: box.y });
    const stem = { x: side(to, -1).x + 16, y: to.y + boxHeight / 2 };
    const bend = { x: right + Math.min(360, 40 + Math.abs(from.y - to.y) / 8), y: (from.y + to.y) / 2 };
    const points = edge.escalation
      ? [side(from, -1), { x: stem.x, y: from.y }, stem]
      : [side(from, 1), bend, side(to, 1)];
    return [{ edge, points }];
  });
  return { boxes, arrows, width: right + 200, height: 2 * margin + boxes.length * (boxHeight + 16) };
}

export function layOut(chart: Chart): Drawing {
  if (chart.edges.length > mostEdgesToUntangle || chart.nodes.length > mostEdgesToUntangle)
    return outline(chart);
  const depths = new Map(escalationTree(chart).map(({ node, depth }) => [node.name, depth]));
  try {
    return untangled(chart, depths);
  } catch {
    // dagre gives up on some graphs with many parallel edges.
    return outline(chart);
  }
}
