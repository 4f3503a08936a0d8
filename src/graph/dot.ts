import { type Chart, caption } from "./chart.ts";

/** Graphviz reads backslash escapes and HTML entities inside quotes. */
function text(raw: string): string {
  return raw.replace(/["\\]/g, "\\$&").replaceAll("&", "&amp;");
}

export function renderDot({ nodes, edges }: Chart): string {
  const boxes = nodes.map((node) => {
    const shape = node.kind === "human" ? "ellipse" : "box";
    return `  "${text(node.name)}" [shape=${shape}, label="${text(node.name)}\\n${text(caption(node, 40))}"];`;
  });
  const arrows = edges.map(({ from, to, key, escalation }) => {
    const style = escalation
      ? 'penwidth=2, color="#cf222e"'
      : 'style=dashed, color="#6e7781", constraint=false';
    return `  "${text(from)}" -> "${text(to)}" [label="${text(key)}", ${style}];`;
  });
  return `${["digraph roster {", "  rankdir=BT;", ...boxes, ...arrows, "}"].join("\n")}\n`;
}
