// What an edit needs from a language. Every function is pure, and keeps the text that it does not change.
import type { Path } from "../../roster/finding.ts";
import { isCode } from "../discover.ts";

/** A stretch of a file that may name an agent. */
export interface Token {
  /** `shorthand` is the key and value of `{ dev }`; `text` is part of a template. */
  kind: "value" | "key" | "shorthand" | "text" | "import";
  /** Inside the quotes, if it has any. */
  start: number;
  end: number;
  quoted: boolean;
  /** The keys under which it is plainly written, innermost first. */
  owners: string[];
}

export interface Syntax {
  /** Makes the maps on the way. With `appends`, the last key is the length of a list. */
  set(text: string, file: string, path: Path, value: unknown, appends?: boolean): string;
  remove(text: string, file: string, path: Path): string;
  tokens(text: string, file: string): Token[];
}

export type SyntaxOf = (file: string) => Syntax;

/** The editors work on LF, so a file that is all CRLF is turned and turned back. */
function keepingLineEnds(syntax: Syntax): Syntax {
  const edit = (text: string, change: (plain: string) => string): string =>
    text.includes("\r\n") && !/(?<!\r)\n/.test(text)
      ? change(text.replaceAll("\r\n", "\n")).replaceAll("\n", "\r\n")
      : change(text);
  return {
    tokens: syntax.tokens,
    set: (text, ...rest) => edit(text, (plain) => syntax.set(plain, ...rest)),
    remove: (text, ...rest) => edit(text, (plain) => syntax.remove(plain, ...rest)),
  };
}

/** Loads ts-morph only where there is code. */
export async function loadSyntaxes(files: readonly string[]): Promise<SyntaxOf> {
  const json = keepingLineEnds((await import("./json-syntax.ts")).jsonSyntax);
  const code = files.some(isCode) ? keepingLineEnds((await import("./code-syntax.ts")).codeSyntax) : json;
  return (file: string): Syntax => (isCode(file) ? code : json);
}
