// Edits the literal that a TypeScript file exports, and refuses whatever is computed.
import { ts } from "ts-morph";
import { positionAt } from "../../files/decode.ts";
import { nest } from "../../files/entries/editor.ts";
import { formatPath, type Path, refuse } from "../../roster/finding.ts";
import { quote } from "../../roster/text.ts";
import { constantsOf, literalOf } from "../locate-code.ts";
import { appendMember, type Container, removeMember, replaceValue } from "./code-layout.ts";
import { codeTokens } from "./code-tokens.ts";
import type { Syntax } from "./syntax.ts";

function parse(text: string, file: string): ts.SourceFile {
  return ts.createSourceFile(file, text, ts.ScriptTarget.Latest, true);
}

function refuseComputed(node: ts.Node, path: Path): never {
  const { fileName: file, text } = node.getSourceFile();
  const subject = path.length > 0 ? quote(formatPath(path)) : "what this file exports";
  const message = `${subject} is computed, so roster cannot edit it safely; change it by hand`;
  return refuse("edit", message, { file, ...positionAt(text, node.getStart()) });
}

function isPlain(node: ts.Node): boolean {
  if (ts.isArrayLiteralExpression(node)) return node.elements.every(isPlain);
  if (ts.isObjectLiteralExpression(node))
    return node.properties.every((field) => ts.isPropertyAssignment(field) && isPlain(field.initializer));
  if (ts.isPrefixUnaryExpression(node)) return ts.isNumericLiteral(node.operand);
  if (ts.isAsExpression(node) || ts.isSatisfiesExpression(node)) return isPlain(node.expression);
  return ts.isLiteralExpression(node) || /^(true|false|null|undefined)$/.test(node.getText());
}

function memberOf(container: Container, key: string | number): ts.Node | undefined {
  if (ts.isObjectLiteralExpression(container))
    return container.properties.findLast(
      ({ name }) => name && !ts.isComputedPropertyName(name) && name.text === key,
    );
  // After a spread, the index of an element is not known.
  const isKnown = !container.elements.slice(0, Number(key) + 1).some(ts.isSpreadElement);
  return isKnown ? container.elements[Number(key)] : undefined;
}

function valueIn(member: ts.Node): ts.Node {
  if (ts.isPropertyAssignment(member)) return member.initializer;
  return ts.isShorthandPropertyAssignment(member) ? member.name : member;
}

/** The deepest literal on the way to `path`, the depth of its key, and that key's member if it is spelt out. */
function descend(source: ts.SourceFile, path: Path): [Container, number, ts.Node | undefined] {
  const constants = constantsOf(source);
  let node: ts.Node = source.statements.find(ts.isExportAssignment)?.expression ?? refuseComputed(source, []);
  for (let depth = 0; ; depth++) {
    const [literal, key = ""] = [literalOf(node, constants), path[depth]];
    const fits = typeof key === "number" ? ts.isArrayLiteralExpression : ts.isObjectLiteralExpression;
    if (!fits(literal)) refuseComputed(node, path.slice(0, depth));
    const member = memberOf(literal as Container, key);
    if (member === undefined || depth === path.length - 1) return [literal as Container, depth, member];
    node = valueIn(member);
  }
}

function set(text: string, file: string, path: Path, value: unknown, appends = false): string {
  const source = parse(text, file);
  const [container, depth, member] = descend(source, path);
  const key = path[depth] ?? "";
  if (appends && depth === path.length - 1) return appendMember(container, key, value);
  if (member === undefined) {
    if (typeof key === "number") refuseComputed(container, path.slice(0, depth + 1));
    return appendMember(container, key, nest(path.slice(depth + 1), value));
  }
  const written = valueIn(member);
  const target = (ts.isIdentifier(written) && constantsOf(source).get(written.text)) || written;
  if (!isPlain(target)) refuseComputed(written, path);
  return replaceValue(literalOf(target, new Map()), value);
}

function remove(text: string, file: string, path: Path): string {
  const [container, , member] = descend(parse(text, file), path);
  return removeMember(container, member ?? refuseComputed(container, path));
}

export const codeSyntax: Syntax = { set, remove, tokens: (text, file) => codeTokens(parse(text, file)) };
