import type { Node } from "jsonc-parser";
import { parseJsonTree } from "../files/json.ts";
import { type Child, type OffsetFinder, pathFinder } from "./path-finder.ts";

function childrenOf({ type, children = [] }: Node): Child<Node>[] {
  if (type === "array") return children.map((value, key) => ({ key, offset: value.offset, value }));
  return children.flatMap(({ offset, children: [key, value] = [] }) =>
    key === undefined || value === undefined ? [] : [{ key: key.value, offset, value }],
  );
}

export function jsonOffsets(text: string, file: string): OffsetFinder {
  const tree = parseJsonTree(text, file);
  return pathFinder(tree, tree.offset, childrenOf);
}
