import { refuse } from "../../roster/finding.ts";
import { quote } from "../../roster/text.ts";
import type { Fields, Limits, Reading, Remark, Settings } from "./source.ts";

/** A name, and perhaps a pattern that has commas and spaces of its own: `Bash(git add:*)`. */
const tool = /[^\s,()[\]{}"']+(\((?:[^()]|\([^()]*\))*\))?/g;

function toolList(key: string, value: unknown, file: string): string[] {
  const written = value === null ? [] : [value].flat();
  return written.flatMap((item) => {
    // An item of a list is one tool whatever its pattern holds, which is how our own files keep any name whole.
    if (Array.isArray(value) && typeof item === "string" && /^[\w-]+\([^)]*\)$/.test(item)) return [item];
    if (typeof item === "string" && /^[\s,"']*$/.test(item.replace(tool, ""))) return item.match(tool) ?? [];
    return refuse("import", `${quote(key)} must name tools, as in \`${key}: Read, Grep\``, { file });
  });
}

/** No other harness reads `*` as every tool. */
function toolLimits(allowed: string[] | undefined, denied: string[]): Limits {
  if (denied.includes("*")) return { tools: [] };
  return { tools: allowed?.includes("*") ? undefined : allowed, denyTools: denied };
}

export function claudeCodeSettings(fields: Fields, { file, config }: Reading): Settings {
  const { tools, disallowedTools, readonly, model, effort, ...native } = fields;
  const remarks: Remark[] = [];
  if (tools === null) {
    remarks.push({ message: "`tools` is blank, which was read as no tools; remove the key to allow all" });
  }
  if (![undefined, true, false].includes(readonly as boolean)) {
    refuse("import", "`readonly` must be true or false", { file });
  }
  const allowed = tools === undefined ? undefined : toolList("tools", tools, file);
  const denied = toolList("disallowedTools", disallowedTools ?? null, file);
  const { mcpServers: servers, ...withoutServers } = native;
  const areDeclared =
    Array.isArray(servers) && servers.every((it) => Object.keys(config.mcpServers ?? {}).includes(it));
  return {
    // A subagent with no model inherits one too, and no other harness knows this word.
    model: model === "inherit" ? undefined : model,
    effort,
    ...toolLimits(allowed, denied),
    readOnly: readonly === true || native.permissionMode === "plan",
    mcp: areDeclared ? servers : undefined,
    native: areDeclared ? withoutServers : native,
    remarks,
  };
}
