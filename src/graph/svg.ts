import { type Chart, caption, shorten } from "./chart.ts";
import { type Box, type Drawing, headerHeight, layOut, lineHeight } from "./layout.ts";

const style = `
text { font: 11.5px system-ui, sans-serif; fill: #57606a; text-anchor: middle; }
.name { font-size: 15px; font-weight: 600; fill: #1f2328; }
.rule { stroke: #d0d7de; }
.left { text-anchor: start; }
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

function text(kind: string, x: number, y: number, content: string): string {
  return `<text class="${kind}" x="${x}" y="${y}">${xml(content)}</text>`;
}

function arrow({ edge, path }: Drawing["arrows"][number]): string {
  const title = `<title>${xml(`${edge.from} → ${edge.to}: ${edge.key}`)}</title>`;
  return `<path class="${edge.escalation ? "escalation" : "delegation"}" d="${path}">${title}</path>`;
}

function box({ node, lines, x, y, height }: Box, width: number): string {
  const left = x - width / 2;
  return [
    `<g><title>${xml(shorten(node.description || node.name, 300))}</title>`,
    `<rect class="${node.kind}" x="${left}" y="${y}" width="${width}" height="${height}" rx="${node.kind === "human" ? 26 : 6}"/>`,
    text("name", x, y + 24, shorten(node.name, 64)),
    text("caption", x, y + 41, caption(node, 28)),
    ...(lines.length > 0 ? [`<path class="rule" d="M${left},${y + headerHeight} h${width}"/>`] : []),
    ...lines.map((line, at) => text("left", left + 12, y + headerHeight + (at + 1) * lineHeight + 3, line)),
    "</g>",
  ].join("\n");
}

function marker(id: string, colour: string, size: number): string {
  const frame = `viewBox="0 0 10 10" refX="9" refY="5" markerUnits="userSpaceOnUse" markerWidth="${size}" markerHeight="${size}"`;
  return `<marker id="${id}" ${frame} orient="auto"><path d="M0,0 L10,5 L0,10 z" fill="${colour}"/></marker>`;
}

function legend(kind: "escalation" | "delegation", x: number, y: number): string {
  return `<path class="${kind}" d="M${x},${y} h36"/>${text("left", x + 46, y + 4, kind)}`;
}

/** Needs no font, script or file from elsewhere. */
export function renderSvg(chart: Chart): string {
  const { boxes, arrows, boxWidth, ...size } = layOut(chart);
  const [width, height] = [Math.ceil(Math.max(size.width, 290)), Math.ceil(size.height) + 20];
  const parts = [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img">`,
    "<title>Who escalates and delegates to whom</title>",
    `<style>${style}</style>`,
    `<defs>${marker("escalation", "#cf222e", 13)}${marker("delegation", "#6e7781", 9)}</defs>`,
    `<rect width="${width}" height="${height}" rx="8" fill="#fff"/>`,
    ...arrows.map(arrow),
    ...boxes.map((placed) => box(placed, boxWidth)),
    legend("escalation", 20, height - 20),
    legend("delegation", 150, height - 20),
    "</svg>",
  ];
  return `${parts.join("\n")}\n`;
}
