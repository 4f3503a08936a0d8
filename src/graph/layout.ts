// Where the boxes and arrows of the SVG go: an org chart, with one row for each hop from the mediator.
import { type Chart, type ChartEdge, type ChartNode, handOffs, shorten } from "./chart.ts";
import { escalationTree } from "./escalation-tree.ts";

export interface Box {
  node: ChartNode;
  /** The member's delegation, written inside the box, where no label can collide with another. */
  lines: string[];
  /** The middle of the top edge. */
  x: number;
  y: number;
  height: number;
}

export interface Drawing {
  boxes: Box[];
  arrows: { edge: ChartEdge; path: string }[];
  boxWidth: number;
  width: number;
  height: number;
}

export const headerHeight = 52;
export const lineHeight = 16;
const margin = 24;
const columnGap = 32;
const rowGap = 84;

function placeBoxes(chart: Chart, boxWidth: number, linesOf: (name: string) => string[]): Box[] {
  const rows = escalationTree(chart);
  const heights: number[] = [];
  for (const { node, depth } of rows) {
    const count = linesOf(node.name).length;
    heights[depth] = Math.max(heights[depth] ?? 0, headerHeight + (count > 0 ? count * lineHeight + 14 : 0));
  }
  const tops = [margin];
  for (const height of heights) tops.push((tops.at(-1) ?? 0) + height + rowGap);

  // Walking backwards meets every member after those below it: leaves take columns, the others sit above theirs.
  let column = rows.filter(({ leaf }) => leaf).length;
  const below: number[][] = [];
  const boxes = rows.toReversed().map(({ node, depth, leaf }): Box => {
    const reports = below.splice(depth + 1)[0] ?? [];
    const x = leaf
      ? margin + --column * (boxWidth + columnGap) + boxWidth / 2
      : ((reports[0] ?? 0) + (reports.at(-1) ?? 0)) / 2;
    below[depth] ??= [];
    below[depth].push(x);
    return { node, lines: linesOf(node.name), x, y: tops[depth] ?? 0, height: heights[depth] ?? 0 };
  });
  return boxes.reverse();
}

function elbow(from: Box, to: Box): string {
  return `M${from.x},${from.y} V${from.y - rowGap / 2} H${to.x} V${to.y + to.height}`;
}

/** Keeps clear of the middle of each box, where escalation runs, and of the arrow that goes the other way. */
function arc(from: Box, to: Box, boxWidth: number): string {
  const toward = to.x < from.x ? -1 : 1;
  const [fromBottom, toBottom] = [from.y + from.height, to.y + to.height];
  if (from.y === to.y) {
    const columns = Math.min(3, Math.abs(to.x - from.x) / (boxWidth + columnGap));
    const inset = Math.round(boxWidth * (0.52 - 0.13 * columns + toward * 0.04));
    const [start, end] = [from.x + toward * inset, to.x - toward * (from === to ? -inset / 2 : inset)];
    const dip = fromBottom + Math.round(14 + 24 * columns - toward * 7);
    return `M${start},${fromBottom} C${start},${dip} ${end},${dip} ${end},${toBottom}`;
  }
  const [startY, endY] = from.y < to.y ? [fromBottom, to.y] : [from.y, toBottom];
  const offset = toward * Math.round(boxWidth * (from.y < to.y ? 0.3 : 0.4));
  const [start, end] = [
    from.x + (from.x === to.x ? offset / 2 : offset),
    to.x + (from.x === to.x ? offset / 2 : -offset),
  ];
  const middle = (startY + endY) / 2;
  return `M${start},${startY} C${start},${middle} ${end},${middle} ${end},${endY}`;
}

export function layOut(chart: Chart): Drawing {
  const delegation = handOffs(chart);
  const linesOf = (name: string): string[] =>
    (delegation.get(name) ?? []).map(({ key, to }) => `${shorten(key, 24)} → ${shorten(to, 64)}`);
  // No font can be measured here, so these are generous widths per character.
  const widths = chart.nodes.flatMap(({ name }) => [
    Math.min(name.length, 64) * 10,
    ...linesOf(name).map((line) => line.length * 6.5),
  ]);
  const boxWidth = 2 * Math.ceil((widths.reduce((most, width) => Math.max(most, width), 180) + 24) / 2);

  const boxes = placeBoxes(chart, boxWidth, linesOf);
  const byName = new Map(boxes.map((box) => [box.node.name, box]));
  const arrows = chart.edges.flatMap((edge) => {
    const [from, to] = [byName.get(edge.from), byName.get(edge.to)];
    return from && to ? [{ edge, path: edge.escalation ? elbow(from, to) : arc(from, to, boxWidth) }] : [];
  });
  const width = boxes.reduce((most, { x }) => Math.max(most, x), 0) + boxWidth / 2 + margin;
  const height = boxes.reduce((most, box) => Math.max(most, box.y + box.height), 0) + rowGap;
  return { boxes, arrows, boxWidth, width, height };
}
