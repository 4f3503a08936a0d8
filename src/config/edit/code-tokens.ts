import { ts } from "ts-morph";
import type { Token } from "./syntax.ts";

/** Whether the parent's value is the node's, at least sometimes. */
function passesOn(parent: ts.Node, node: ts.Node): boolean {
  if (ts.isConditionalExpression(parent)) return parent.condition !== node;
  if (ts.isBinaryExpression(parent)) return parent.operatorToken.kind === ts.SyntaxKind.QuestionQuestionToken;
  return (
    ts.isAsExpression(parent) || ts.isSatisfiesExpression(parent) || ts.isParenthesizedExpression(parent)
  );
}

function ownersOf(node: ts.Node): string[] {
  const { parent } = node;
  if (passesOn(parent, node)) return ownersOf(parent);
  if (!ts.isPropertyAssignment(parent)) return [];
  return [ts.isComputedPropertyName(parent.name) ? "" : parent.name.text, ...ownersOf(parent.parent)];
}

function isSpecifier({ parent }: ts.Node): boolean {
  const isImportCall = ts.isCallExpression(parent) && parent.expression.kind === ts.SyntaxKind.ImportKeyword;
  return isImportCall || ts.isImportDeclaration(parent) || ts.isExportDeclaration(parent);
}

function tokenOf(node: ts.Node): Token | undefined {
  const isText = ts.isStringLiteralLike(node);
  const isTemplatePart = ts.isTemplateHead(node) || ts.isTemplateMiddleOrTemplateTail(node);
  if (!isText && !isTemplatePart && !ts.isIdentifier(node)) return undefined;
  const { parent } = node;
  const quote = isText ? 1 : 0;
  const span = { start: node.getStart() + quote, end: node.end - quote, quoted: isText };
  if (isTemplatePart) return { kind: "text", ...span, owners: [] };
  if (ts.isShorthandPropertyAssignment(parent))
    return { kind: "shorthand", ...span, owners: ownersOf(parent.parent) };
  if (ts.isPropertyAssignment(parent) && parent.name === node)
    return { kind: "key", ...span, owners: ownersOf(parent.parent) };
  return isText
    ? { kind: isSpecifier(node) ? "import" : "value", ...span, owners: ownersOf(node) }
    : undefined;
}

export function codeTokens(source: ts.SourceFile): Token[] {
  const found: Token[] = [];
  const visit = (node: ts.Node): void => {
    const token = tokenOf(node);
    if (token !== undefined) found.push(token);
    node.forEachChild(visit);
  };
  visit(source);
  return found;
}
