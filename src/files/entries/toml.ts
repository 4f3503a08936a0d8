import { parse, stringify, TomlError } from "smol-toml";
import { type AST, getStaticTOMLValue, parseTOML } from "toml-eslint-parser";
import { type Path, refuse } from "../../roster/finding.ts";
import { type Editor, nest, splice } from "./editor.ts";

interface Table {
  path: Path;
  /** Absent for the top of the file. */
  header?: AST.TOMLTable;
  pairs: AST.TOMLKeyValue[];
}

function tables(text: string): Table[] {
  const { body } = parseTOML(text, { tomlVersion: "1.1" }).body[0];
  return [
    { path: [], pairs: body.filter((node) => node.type === "TOMLKeyValue") },
    ...body
      .filter((node) => node.type === "TOMLTable")
      .map((header) => ({ path: header.resolvedKey, header, pairs: header.body })),
  ];
}

function startsWith(path: Path, prefix: Path): boolean {
  return prefix.every((key, at) => path[at] === key);
}

function keyOf({ path }: Table, pair: AST.TOMLKeyValue): Path {
  return [...path, ...getStaticTOMLValue(pair.key)];
}

/** Removes whole lines. A comment at the end of the last one stays. */
function cut(text: string, [start, end]: AST.Range, withBlankLine: boolean): string {
  const rest = /^[ \t]*\n?/.exec(text.slice(end))?.[0] ?? "";
  const lineStart = text.slice(0, start).replace(/[ \t]*$/, "").length;
  const hasBlankLine = withBlankLine && text.endsWith("\n\n", lineStart);
  return splice(text, lineStart - Number(hasBlankLine), end + rest.length, "");
}

function remove(text: string, path: Path): string {
  return tables(text).reduceRight((rest, table) => {
    const doomed = table.pairs.filter((pair) => startsWith(keyOf(table, pair), path));
    const emptied = doomed.reduceRight((shorter, { range }) => cut(shorter, range, false), rest);
    if (table.header === undefined || !startsWith(table.path, path)) return emptied;
    const [start] = table.header.range;
    return cut(
      emptied,
      [
        start,
        table.header.key.range[1] + (/^\s*\]+/.exec(text.slice(table.header.key.range[1]))?.[0].length ?? 0),
      ],
      true,
    );
  }, text);
}

function toml(value: unknown): string {
  return `${stringify(value).trim()}\n`;
}

function set(text: string, path: Path, value: unknown): string {
  const isPlain = !toml({ key: value }).startsWith("[");
  const line = toml(nest(path.slice(-1), value));
  const isPath = (found: Path, wanted: Path): boolean =>
    found.length === wanted.length && startsWith(found, wanted);
  const pair = tables(text).flatMap((table) => table.pairs.filter((it) => isPath(keyOf(table, it), path)))[0];
  if (isPlain && pair !== undefined)
    return splice(text, ...pair.value.range, toml({ key: value }).slice(6, -1));

  const cleared = remove(text, path);
  const rest = cleared === "" || cleared.endsWith("\n") ? cleared : `${cleared}\n`;
  const parent = isPlain ? tables(rest).find((table) => isPath(table.path, path.slice(0, -1))) : undefined;
  if (parent === undefined) return `${rest}${rest === "" ? "" : "\n"}${toml(nest(path, value))}`;
  const anchor = parent.pairs.at(-1) ?? parent.header;
  const at = anchor === undefined ? 0 : rest.indexOf("\n", anchor.range[1]) + 1;
  return splice(rest, at, at, line);
}

export const editor: Editor = {
  parse(text, file): unknown {
    try {
      return parse(text, { integersAsBigInt: "asNeeded" });
    } catch (error) {
      if (!(error instanceof TomlError)) throw error;
      const cause = error.message.split("\n")[0]?.replace("Invalid TOML document: ", "");
      return refuse("syntax", `not valid TOML: ${cause}`, { file, line: error.line, column: error.column });
    }
  },
  set,
  remove,
};
