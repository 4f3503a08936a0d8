import { type Chart, caption, shorten } from "./chart.ts";
import { type Arrow, type Box, boxHeight, layOut, type Point } from "./layout.ts";

const style = `
text { font: 11.5px system-ui, sans-serif; fill: #57606a; text-anchor: middle; }
.name { font-size: 15px; font-weight: 600; fill: #1f2328; }
.label { paint-order: stroke; stroke: #fff; stroke-width: 6px; stroke-linejoin: round; }
.legend { text-anchor: start; }
.agent { fill: #f6f8fa; stroke: #8c959f; }
.human { fill: #fff8c5; stroke: #9a6700; }
.escalation { fill: none; stroke: #cf222e; stroke-width: 2.5; marker-end: url(#escalation); }
.delegation { fill: none; stroke: #6e7781; stroke-dasharray: 4 3; marker-end: url(#delegation); }
`;

/** XML cannot hold most control characters, even escaped. */
function xml(text: string): string {
  return text
    .replace(/[^\P{Cc}\n\t]|[\ufffe\uffff]/gu, "\ufffd")
    .replace(/[&<>"']/g, (special) => `&#${special.charCodeAt(0)};`);
}

function at({ x, y }: Point): string {
  return `${Math.round(x)},${Math.round(y)}`;
}

function text(kind: string, { x, y }: Point, content: string): string {
  return `<text class="${kind}" x="${Math.round(x)}" y="${Math.round(y)}">${xml(content)}</text>`;
}

/** A smooth line from the first point to the last, pulled by those between. */
function curve(points: readonly Point[]): string {
  const pieces = points.map((point, index) => {
    const next = points[index + 1];
    if (index === 0) return `M${at(point)}`;
    if (next === undefined) return `L${at(point)}`;
    return `Q${at(point)} ${at({ x: (point.x + next.x) / 2, y: (point.y + next.y) / 2 })}`;
  });
  return pieces.join(" ");
}

function arrow({ edge, points }: Arrow): string {
  const title = `<title>${xml(`${edge.from} → ${edge.to}: ${edge.key}`)}</title>`;
  return `<path class="${edge.escalation ? "escalation" : "delegation"}" d="${curve(points)}">${title}</path>`;
}

function box({ node, x, y, width }: Box): string {
  const corner = `x="${Math.round(x - width / 2)}" y="${Math.round(y - boxHeight / 2)}"`;
  return [
    `<g><title>${xml(shorten(node.description || node.name, 300))}</title>`,
    `<rect class="${node.kind}" ${corner} width="${width}" height="${boxHeight}" rx="${node.kind === "human" ? 26 : 6}"/>`,
    text("name", { x, y: y - 2 }, shorten(node.name, 64)),
    `${text("caption", { x, y: y + 15 }, caption(node, 30))}</g>`,
  ].join("");
}

function marker(id: string, colour: string, size: number): string {
  const frame = `viewBox="0 0 10 10" refX="8" refY="5" markerUnits="userSpaceOnUse" markerWidth="${size}" markerHeight="${size}"`;
  return `<marker id="${id}" ${frame} orient="auto"><path d="M0,0 L10,5 L0,10 z" fill="${colour}"/></marker>`;
}

function legend(kind: "escalation" | "delegation", x: number, y: number): string {
  return `<path class="${kind}" d="M${x},${y} h36"/>${text("legend", { x: x + 46, y: y + 4 }, kind)}`;
}

/** Needs no font, script or file from elsewhere. */
export function renderSvg(chart: Chart): string {
  const { boxes, arrows, ...size } = layOut(chart);
  const [width, height] = [Math.ceil(Math.max(size.width, 290)), Math.ceil(size.height) + 30];
  const parts = [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img">`,
    "<title>Who escalates and delegates to whom</title>",
    `<style>${style}</style>`,
    `<defs>${marker("escalation", "#cf222e", 13)}${marker("delegation", "#6e7781", 9)}</defs>`,
    `<rect width="${width}" height="${height}" rx="8" fill="#fff"/>`,
    ...boxes.map(box),
    ...arrows.map(arrow),
    ...arrows.flatMap(({ label }) =>
      label ? [text("label", { x: label.x, y: label.y + 4 }, label.text)] : [],
    ),
    legend("escalation", 20, height - 20),
    legend("delegation", 150, height - 20),
    "</svg>",
  ];
  return `${parts.join("\n")}\n`;
}
