import { isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";
import { readText } from "../files/decode.ts";
import { parseJson } from "../files/json.ts";
import { refuse } from "../roster/finding.ts";
import { withoutSchemaKey } from "./compile.ts";
import { noteJson } from "./json-reads.ts";

/** A relative path is refused: it would start at the current folder, which may be an untrusted project. */
export function loadJson(location: string | URL): unknown {
  const file = location instanceof URL ? fileURLToPath(location) : location;
  if (!isAbsolute(file))
    refuse("load", `\`loadJson\` needs a full path; pass new URL(${JSON.stringify(file)}, import.meta.url)`);
  const text = readText("/", file);
  noteJson(file, text);
  return withoutSchemaKey(parseJson(text, file));
}
