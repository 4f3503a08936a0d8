// The patterns that mean the same in JavaScript and in jq. Only this subset is let in.
import { type AST, RegExpParser, RegExpSyntaxError } from "@eslint-community/regexpp";
import { quote } from "../text.ts";

/** Oniguruma, jq's engine, refuses a larger count. */
const largestCount = 100_000;

const classOf = { digit: "0-9", word: "A-Za-z0-9_", space: " \\t\\r\\n" };

function differs({ raw }: AST.Node, remedy: string): string {
  return `${quote(raw)} may mean something else in jq; ${remedy}`;
}

function setFault(set: AST.CharacterSet): string {
  if (set.kind === "any") return differs(set, "write `[^\\n]` for any character, or `\\.` for a dot");
  if (set.kind === "property") return differs(set, "list the characters in a class");
  return differs(set, `write ${quote(`[${set.negate ? "^" : ""}${classOf[set.kind]}]`)}`);
}

function characterFault(character: AST.Character): string | undefined {
  const { raw, value, parent } = character;
  if (value === 0 || (value >= 0xd800 && value <= 0xdfff)) return "jq cannot hold a NUL or half a character";
  if (/^\\[^nrt^$\\.*+?()[\]{}|/-]/.test(raw)) return differs(character, "write the character itself");
  const isInClass = parent.type === "CharacterClass" || parent.type === "CharacterClassRange";
  return isInClass && raw === "[" ? differs(character, "write `\\[` inside a class") : undefined;
}

function classFault(node: AST.CharacterClass): string | undefined {
  if (node.elements.length === 0) return differs(node, "put at least one character in the class");
  if (node.raw.includes("&&")) return differs(node, "write `&` once");
  const hasStrayDash = node.elements.some((element, at) =>
    element.type === "CharacterClassRange"
      ? element.min.raw === "-" || element.max.raw === "-"
      : element.raw === "-" && at > 0 && at < node.elements.length - 1,
  );
  return hasStrayDash ? differs(node, "put `-` last in the class, or write `\\-`") : undefined;
}

function isRepeated({ parent }: AST.Node, atLeast: number): boolean {
  if (parent === null) return false;
  return (parent.type === "Quantifier" && parent.max >= atLeast) || isRepeated(parent, atLeast);
}

function quantifierFault(node: AST.Quantifier): string | undefined {
  if (!node.greedy) return differs(node, "drop the last `?`, which does not change whether a prompt matches");
  if (node.min > largestCount || (node.max > largestCount && node.max !== Number.POSITIVE_INFINITY))
    return `${quote(node.raw)} counts past jq's limit of ${largestCount}`;
  if (isRepeated(node, 2))
    return `${quote(node.raw)} is inside another repetition, which can take for ever to match; repeat only one`;
  return undefined;
}

function assertionFault(node: AST.Assertion): string | undefined {
  if (node.kind === "start")
    return isRepeated(node, 0) ? differs(node, "move it out of the repetition") : undefined;
  if (node.kind === "end") return differs(node, "leave it out, or match what follows");
  if (node.kind === "word") return differs(node, "match the neighbour, as in `(^|[^A-Za-z0-9_])`");
  return differs(node, "match that text itself, or make it a second pattern");
}

function firstFault(nodes: readonly AST.Node[]): string | undefined {
  return nodes.map(faultIn).find((fault) => fault !== undefined);
}

function faultIn(node: AST.Node): string | undefined {
  switch (node.type) {
    case "Pattern":
    case "Group":
      return firstFault(node.alternatives);
    case "CapturingGroup":
      return node.name === null ? firstFault(node.alternatives) : differs(node, "leave the group unnamed");
    case "Alternative":
      return firstFault(node.elements);
    case "Quantifier":
      return quantifierFault(node) ?? faultIn(node.element);
    case "CharacterClass":
      return classFault(node) ?? firstFault(node.elements);
    case "CharacterClassRange":
      return firstFault([node.min, node.max]);
    case "Character":
      return characterFault(node);
    case "CharacterSet":
      return setFault(node);
    case "Assertion":
      return assertionFault(node);
    default:
      return differs(node, "write the text out");
  }
}

function syntaxHint(pattern: string): string {
  if (/\(\?[a-z]+[:)]/.test(pattern)) return "; there are no flags, so write `[Ii]` for either case";
  if (pattern.includes("[:")) return "; list the characters, as in `[0-9]`";
  return pattern.includes("\\") ? "; put `\\` only before n, r, t or one of ^$\\.*+?()[]{}|/" : "";
}

/** Why a pattern may not be used, and what to write instead. */
export function patternFault(pattern: string): string | undefined {
  try {
    // The 2024 grammar has no inline flags.
    const parser = new RegExpParser({ ecmaVersion: 2024 });
    return faultIn(parser.parsePattern(pattern, 0, pattern.length, { unicode: true }));
  } catch (error) {
    if (error instanceof RangeError) return "it is nested too deeply";
    if (!(error instanceof RegExpSyntaxError)) throw error;
    const cause = error.message.slice(error.message.lastIndexOf(": ") + 2).toLowerCase();
    return `it is not a regular expression (${cause})${syntaxHint(pattern)}`;
  }
}
