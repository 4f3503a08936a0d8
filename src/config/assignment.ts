// Paths and values as they are typed on a command line, for `--set` and `roster set`.
import { parseJson } from "../files/json.ts";
import { type Path, refuse } from "../roster/finding.ts";
import { bare, definition, type Schema } from "../roster/schema/walk.ts";
import { quote } from "../roster/text.ts";
import { caught } from "./reader.ts";

const step = /(?:^|(?<!^)\.)([^.[\]]+)|\[(0|[1-9]\d{0,8})\]|\[("(?:[^"\\]|\\.)*")\]/gy;

/** `a.b[0]["c.d"]` as its keys. */
export function parsePath(text: string): Path {
  const steps = [...text.matchAll(step)];
  if (text === "" || steps.map(([whole]) => whole).join("") !== text)
    refuse("schema", `${quote(text)} is not a path; write it like \`a.b\`, \`a[0]\` or \`a["b.c"]\``);
  return steps.map(([, word, index, quoted]) =>
    quoted === undefined ? (word ?? Number(index)) : String(parseJson(quoted, "the path")),
  );
}

function takesText(schema: Schema): boolean {
  const def = definition(bare(schema));
  return (
    def.type === "string" || def.type === "enum" || (def.type === "union" && def.options.some(takesText))
  );
}

/** Text where the schema wants text, so a role may be `42`; otherwise JSON. The shape is checked later. */
export function parseValue(schema: Schema | undefined, text: string): unknown {
  const mayBeObject =
    schema !== undefined && definition(bare(schema)).type === "union" && text.startsWith("{");
  if (schema !== undefined && takesText(schema) && !mayBeObject) return text;
  try {
    return parseJson(text, "the value");
  } catch (thrown) {
    caught(thrown);
    return text;
  }
}

/** The two sides of `key=value`. */
export function splitAssignment(text: string, flag: string): [string, string] {
  const at = text.indexOf("=");
  if (at < 1) refuse("schema", `${flag} takes key=value`);
  return [text.slice(0, at), text.slice(at + 1)];
}
