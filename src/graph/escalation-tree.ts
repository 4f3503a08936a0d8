import { type Chart, type ChartNode, edgesBy } from "./chart.ts";

export interface TreeRow {
  node: ChartNode;
  depth: number;
  /** Whether it is the last of those who escalate to the same member. */
  last: boolean;
  leaf: boolean;
}

/** The members from the mediator down, depth first, then the other humans. A chain may be too long for recursion. */
export function escalationTree({ nodes, edges }: Chart): TreeRow[] {
  const byName = new Map(nodes.map((node) => [node.name, node]));
  const reports = edgesBy(
    edges.filter(({ escalation }) => escalation),
    "to",
  );
  const rowsOf = (siblings: readonly ChartNode[], depth: number): TreeRow[] =>
    siblings.map((node, at) => ({
      node,
      depth,
      last: at === siblings.length - 1,
      leaf: !reports.has(node.name),
    }));

  const roots = [
    ...nodes.filter((node) => node.mediator),
    ...nodes.filter((n) => !n.mediator && n.kind === "human"),
  ];
  const waiting = rowsOf(roots, 0).reverse();
  const rows: TreeRow[] = [];
  for (let row = waiting.pop(); row !== undefined; row = waiting.pop()) {
    rows.push(row);
    const below = (reports.get(row.node.name) ?? []).flatMap(({ from }) => byName.get(from) ?? []);
    for (const child of rowsOf(below, row.depth + 1).reverse()) waiting.push(child);
  }
  return rows;
}
