import { parse, TomlError } from "smol-toml";
import { refuse } from "../../roster/finding.ts";
import { valueAt } from "../../roster/schema/walk.ts";
import type { Agent } from "../../roster/types.ts";
import { codexLimits } from "../tools/codex.ts";
import { type Fields, plainData, type Reading, type Settings, without } from "./source.ts";

const sandboxModes: readonly unknown[] = [undefined, "read-only", "workspace-write", "danger-full-access"];

/** Each switch that takes a tool away: its path, its value and the tool. */
const switches = [
  [["web_search"], "disabled", "WebSearch"],
  [["features", "shell_tool"], false, "Bash"],
] as const;

export function readToml(text: string, file: string): Fields {
  try {
    return plainData(parse(text));
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const cause = error.message.split("\n")[0]?.replace("Invalid TOML document: ", "");
    return refuse("syntax", `not valid TOML: ${cause}`, { file, line: error.line, column: error.column });
  }
}

export function codexSettings(fields: Fields, { file, noted = {} }: Reading): Settings {
  const { model, model_reasoning_effort: effort, ...all } = fields;
  if (!sandboxModes.includes(all.sandbox_mode)) {
    refuse("import", "`sandbox_mode` must be `read-only`, `workspace-write` or `danger-full-access`", {
      file,
    });
  }
  const own = without(all, codexLimits(noted as Agent));
  const limits = {
    denyTools: switches.filter(([path, off]) => valueAt(own, path) === off).map(([, , tool]) => tool),
    readOnly: own.sandbox_mode === "read-only",
  };
  return { model, effort, ...limits, native: without(own, codexLimits(limits as Agent)), remarks: [] };
}
