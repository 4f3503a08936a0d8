import { RosterError } from "../../roster/finding.ts";
import { unixNewlines } from "../../roster/text.ts";
import { readToml } from "./codex.ts";
import { readFrontMatter } from "./front-matter.ts";

/** The `name` in an agent's file, as it is written. A file that cannot be read or parsed has none. */
export function declaredName(file: string, read: (file: string) => string): unknown {
  try {
    const text = unixNewlines(read(file));
    return (file.endsWith(".toml") ? readToml(text, file) : readFrontMatter(text, file)?.fields)?.name;
  } catch (error) {
    if (error instanceof RosterError) return undefined;
    throw error;
  }
}
