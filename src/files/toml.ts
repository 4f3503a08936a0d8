import { parse, stringify, TomlError } from "smol-toml";
import { refuse } from "../roster/finding.ts";

export function parseToml(text: string, file: string): unknown {
  try {
    return parse(text, { integersAsBigInt: "asNeeded" });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const cause = error.message.split("\n")[0]?.replace("Invalid TOML document: ", "");
    return refuse("syntax", `not valid TOML: ${cause}`, { file, line: error.line, column: error.column });
  }
}

export function formatToml(value: unknown): string {
  return `${stringify(value).trim()}\n`;
}
