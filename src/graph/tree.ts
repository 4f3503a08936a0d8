import { type Chart, caption, handOffs } from "./chart.ts";
import { escalationTree } from "./escalation-tree.ts";

// Indenting without end would make a long chain's drawing quadratic.
const deepestIndent = 20;

/** Branches are escalation; each agent's other delegation is listed under it. */
export function renderTree(chart: Chart): string {
  const delegation = handOffs(chart);
  const indents = [""];
  const lines = escalationTree(chart).flatMap(({ node, depth, last, leaf }) => {
    const indent = indents[depth] ?? "";
    const branch = depth === 0 ? "" : last ? "└── " : "├── ";
    const below = depth === 0 || depth > deepestIndent ? indent : indent + (last ? "    " : "│   ");
    indents[depth + 1] = below;
    const level = depth > deepestIndent ? `[${depth} hops] ` : "";
    const listed = (delegation.get(node.name) ?? []).map(
      ({ key, to }) => `${below}${leaf ? " " : "│"} ${key} → ${to}`,
    );
    return [`${indent}${branch}${level}${node.name} (${caption(node, 60)})`, ...listed];
  });
  return `${lines.join("\n")}\n`;
}
