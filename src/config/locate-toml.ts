import { type AST, getStaticTOMLValue, parseTOML } from "toml-eslint-parser";
import type { Path } from "../roster/finding.ts";
import type { OffsetFinder } from "./path-finder.ts";

/** A path that is not written gives the place of the nearest table or key above it. */
export function tomlOffsets(text: string): OffsetFinder {
  const offsets = new Map<string, number>();
  const mark = (path: Path, { range }: AST.TOMLNode): void => {
    for (let length = path.length; length > 0; length--) {
      const key = JSON.stringify(path.slice(0, length));
      if (!offsets.has(key)) offsets.set(key, range[0]);
    }
  };
  const visit = (path: Path, node: AST.TOMLTable | AST.TOMLKeyValue | AST.TOMLContentNode): void => {
    const own = node.type === "TOMLKeyValue" ? [...path, ...getStaticTOMLValue(node.key)] : path;
    mark(own, node);
    if (node.type === "TOMLKeyValue") visit(own, node.value);
    else if (node.type === "TOMLArray")
      for (const [at, item] of node.elements.entries()) visit([...own, at], item);
    else if (node.type !== "TOMLValue") for (const pair of node.body) visit(own, pair);
  };
  for (const node of parseTOML(text, { tomlVersion: "1.1" }).body[0].body)
    visit(node.type === "TOMLTable" ? node.resolvedKey : [], node);
  const find = (path: Path): number =>
    path.length === 0 ? 0 : (offsets.get(JSON.stringify(path)) ?? find(path.slice(0, -1)));
  return find;
}
