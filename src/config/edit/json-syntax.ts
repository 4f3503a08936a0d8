import { visit } from "jsonc-parser";
import { nest } from "../../files/entries/editor.ts";
import { editor } from "../../files/entries/json.ts";
import type { Path } from "../../roster/finding.ts";
import { valueAt } from "../../roster/schema/walk.ts";
import type { Syntax, Token } from "./syntax.ts";

function tokens(text: string): Token[] {
  const found: Token[] = [];
  const add = (kind: Token["kind"], offset: number, length: number, path: Path): void => {
    const owners = path.map(String).reverse();
    found.push({ kind, start: offset + 1, end: offset + length - 1, quoted: true, owners });
  };
  visit(
    text,
    {
      onObjectProperty: (_key, offset, length, _line, _column, path) => add("key", offset, length, path()),
      onLiteralValue: (value, offset, length, _line, _column, path) => {
        if (typeof value === "string") add("value", offset, length, path());
      },
    },
    { allowTrailingComma: true },
  );
  return found;
}

function set(text: string, file: string, path: Path, value: unknown): string {
  const written = editor.parse(text, file);
  const depth = path.findIndex((_, at) => valueAt(written, path.slice(0, at + 1)) === undefined);
  const key = path[depth];
  if (key === undefined) return editor.replace(text, [[path, value]]);
  return editor.add(text, [
    { parent: path.slice(0, depth), members: [[key, nest(path.slice(depth + 1), value)]] },
  ]);
}

export const jsonSyntax: Syntax = {
  set,
  remove: (text, _file, path) => editor.remove(text, [path]),
  tokens,
};
