// Splices members in and out of a literal by position. ts-morph's own writers would reformat their neighbours.
import { ts } from "ts-morph";
import { lineStart, splice } from "../../files/entries/editor.ts";
import { renderKey, renderLiteral } from "../agent-source.ts";

export type Container = ts.ObjectLiteralExpression | ts.ArrayLiteralExpression;

const upToComma = /^(?:\s|\/\/.*\n|\/\*(?:[^*]|\*(?!\/))*\*\/)*,/;

function membersOf(container: Container): readonly ts.Node[] {
  return ts.isArrayLiteralExpression(container) ? container.elements : container.properties;
}

function indentAt(text: string, offset: number): string {
  return text.slice(lineStart(text, offset), offset).replace(/\S.*/, "");
}

function commaAfter(text: string, member: ts.Node): number | undefined {
  const gap = upToComma.exec(text.slice(member.end));
  return gap === null ? undefined : member.end + gap[0].length - 1;
}

function firstText(node: ts.Node): ts.Node | undefined {
  return ts.isStringLiteral(node) ? node : node.forEachChild(firstText);
}

/** Follows a file that uses single quotes, where that takes no escaping. */
function inOwnQuotes(source: ts.SourceFile, written: string): string {
  const isSingle = firstText(source)?.getText().startsWith("'") && !/['`\\]/.test(written);
  return isSingle ? written.replaceAll('"', "'") : written;
}

export function replaceValue(node: ts.Node, value: unknown): string {
  const source = node.getSourceFile();
  const [{ text }, start] = [source, node.getStart()];
  const indent = indentAt(text, start);
  const taken = source.getLineAndCharacterOfPosition(start).character - indent.length;
  return splice(text, start, node.end, inOwnQuotes(source, renderLiteral(value, indent, taken)));
}

export function appendMember(container: Container, key: string | number, value: unknown): string {
  const source = container.getSourceFile();
  const { text } = source;
  const label = typeof key === "string" ? `${renderKey(key)}: ` : "";
  const render = (indent: string): string =>
    inOwnQuotes(source, label + renderLiteral(value, indent, label.length));
  const [opening, closing] = [container.getStart(), container.end - 1];
  const outer = indentAt(text, opening);
  const last = membersOf(container).at(-1);
  const isOnOwnLine = (offset: number): boolean => /\n[ \t]*$/.test(text.slice(opening, offset));

  if (!isOnOwnLine(closing)) {
    if (last !== undefined)
      return splice(text, last.end, last.end, `, ${render(indentAt(text, last.getStart()))}`);
    return splice(
      text,
      opening + 1,
      opening + 1,
      typeof key === "string" ? ` ${render(outer)} ` : render(outer),
    );
  }
  const indent = last && isOnOwnLine(last.getStart()) ? indentAt(text, last.getStart()) : `${outer}  `;
  const needsComma = last !== undefined && commaAfter(text, last) === undefined;
  // After the comments that follow the last member, so that they stay with it.
  const at = text.slice(0, closing).trimEnd().length;
  const added = splice(text, at, at, `\n${indent}${render(indent)}${needsComma ? "" : ","}`);
  return needsComma ? splice(added, last.end, last.end, ",") : added;
}

export function removeMember(container: Container, member: ts.Node): string {
  const { text } = container.getSourceFile();
  const siblings = membersOf(container);
  const previous = siblings[siblings.indexOf(member) - 1];
  const own = commaAfter(text, member);
  const rest = own === undefined ? text : splice(text, own, own + 1, "");
  // Its line break goes too, unless that would pull what follows into a line comment.
  const isLastOnLine = /^[ \t]*(\n|$)/.test(rest.slice(member.end));
  const start = text
    .slice(0, member.getStart())
    .replace(isLastOnLine ? /\n?[ \t]*$/ : /(?<=\S)[ \t]*$/, "").length;
  const gap = text[start - 1] === "[" ? (/^ */.exec(rest.slice(member.end))?.[0].length ?? 0) : 0;
  const without = splice(rest, start, member.end + gap, "");
  const spare = own === undefined && previous !== undefined ? commaAfter(text, previous) : undefined;
  return spare === undefined ? without : splice(without, spare, spare + 1, "");
}
