import type { Path } from "../roster/finding.ts";

/** The offset of the longest part of a path that a file spells out. */
export type OffsetFinder = (path: Path) => number;

export interface Child<Node> {
  key: string | number;
  offset: number;
  value: Node;
}

/** Follows paths through a syntax tree. Each node's children are indexed once, however many paths pass it. */
export function pathFinder<Node>(
  root: Node,
  rootOffset: number,
  childrenOf: (node: Node) => Child<Node>[],
): OffsetFinder {
  const indexes = new Map<Node, Map<string | number, Child<Node>>>();
  return (path: Path): number => {
    let [node, offset] = [root, rootOffset];
    for (const key of path) {
      const index = indexes.get(node) ?? new Map(childrenOf(node).map((child) => [child.key, child]));
      indexes.set(node, index);
      const child = index.get(key);
      if (child === undefined) break;
      [node, offset] = [child.value, child.offset];
    }
    return offset;
  };
}
