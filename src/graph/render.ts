import type { GraphFormat } from "../roster/graph-formats.ts";
import type { Roster } from "../roster/types.ts";
import { chartOf } from "./chart.ts";
import { renderDot } from "./dot.ts";
import { renderMermaid } from "./mermaid.ts";
import { renderSvg } from "./svg.ts";
import { renderTree } from "./tree.ts";

const renderers = { tree: renderTree, mermaid: renderMermaid, dot: renderDot, svg: renderSvg };

export function renderGraph(roster: Roster, format: GraphFormat): string {
  return renderers[format](chartOf(roster));
}
