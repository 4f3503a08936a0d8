// jsonc-parser's own `modify` reformats the neighbouring lines and drops the comments beside a removed value.
import { findNodeAtLocation, type Node, parseTree, stripComments } from "jsonc-parser";
import type { Path } from "../../roster/finding.ts";
import { formatJson, parseJson } from "../json.ts";
import { type Editor, nest, splice } from "./editor.ts";

function tree(text: string): Node | undefined {
  return parseTree(text, [], { allowTrailingComma: true });
}

function end(node: Node): number {
  return node.offset + node.length;
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset - 1) + 1, offset))?.[0] ?? "";
}

function indentUnit(text: string): string {
  return /^[ \t]+(?=["[{])/m.exec(text)?.[0] ?? "  ";
}

function render(text: string, value: unknown, indent: string): string {
  return JSON.stringify(value, null, indentUnit(text)).replaceAll("\n", `\n${indent}`);
}

/** The offset of the comma that follows a member, past any comments. */
function commaAfter(text: string, member: Node): number | undefined {
  const gap = /^\s*,/.exec(stripComments(text.slice(end(member)), " "));
  return gap === null ? undefined : end(member) + gap[0].length - 1;
}

function append(text: string, parent: Node, key: string | number, value: unknown): string {
  const label = typeof key === "string" ? `${JSON.stringify(key)}: ` : "";
  const last = parent.children?.at(-1);
  const closing = end(parent) - 1;
  const isInline = !text.slice(parent.offset, closing).includes("\n");
  if (last !== undefined && isInline)
    return splice(text, end(last), end(last), `, ${label}${JSON.stringify(value)}`);

  const outer = indentAt(text, parent.offset);
  const indent = (last && indentAt(text, last.offset)) || outer + indentUnit(text);
  const comma = last && commaAfter(text, last);
  const member = `\n${indent}${label}${render(text, value, indent)}${comma === undefined ? "" : ","}`;
  // After the comments that follow the last member, so that they stay with it.
  const at = text.slice(0, closing).trimEnd().length;
  const added = isInline ? splice(text, at, closing, `${member}\n${outer}`) : splice(text, at, at, member);
  return last === undefined || comma !== undefined ? added : splice(added, end(last), end(last), ",");
}

function set(text: string, path: Path, value: unknown): string {
  const root = tree(text);
  if (root === undefined)
    return (text.trim() === "" ? "" : `${text.trimEnd()}\n`) + formatJson(nest(path, value));
  let node = root;
  for (const [depth, key] of path.entries()) {
    const child = findNodeAtLocation(node, [key]);
    if (child === undefined) return append(text, node, key, nest(path.slice(depth + 1), value));
    node = child;
  }
  return splice(text, node.offset, end(node), render(text, value, indentAt(text, node.offset)));
}

function remove(text: string, path: Path): string {
  const root = tree(text);
  const node = root && findNodeAtLocation(root, [...path]);
  const member = node?.parent?.type === "property" ? node.parent : node;
  const siblings = member?.parent?.children;
  if (member === undefined || siblings === undefined) return text;

  const own = commaAfter(text, member);
  const previous = siblings[siblings.indexOf(member) - 1];
  const comma = own ?? (previous && commaAfter(text, previous));
  const rest = own === undefined ? text : splice(text, own, own + 1, "");
  // Its line break goes too, unless that would pull what follows into a line comment.
  const before = text.slice(0, member.offset);
  const isLastOnLine = /^[ \t]*(\n|$)/.test(rest.slice(end(member)));
  const start = before.replace(isLastOnLine ? /\n?[ \t]*$/ : /(?<=\S)[ \t]*$/, "").length;
  const without = splice(rest, start, end(member), "");
  return own === undefined && comma !== undefined ? splice(without, comma, comma + 1, "") : without;
}

export const editor: Editor = {
  parse: (text, file) => (stripComments(text).trim() === "" ? undefined : parseJson(text, file)),
  set,
  remove,
};
