// The roster's limits as Codex's switches. It has no list of tools: it reads and searches through its shell.
import type { Agent } from "../../roster/types.ts";
import { defined } from "../parts/wiring.ts";
import { mayEdit, mayUse, toolsOfServer } from "./vocabulary.ts";

export function codexLimits(agent: Agent): Record<string, unknown> {
  return defined({
    sandbox_mode: mayEdit(agent) ? undefined : "read-only",
    web_search: mayUse(agent, "WebSearch") ? undefined : "disabled",
    features: mayUse(agent, "Bash") ? undefined : { shell_tool: false },
  });
}

export function codexServerLimits({ tools, denyTools = [] }: Agent, server: string): Record<string, unknown> {
  const allowed = tools === undefined ? "all" : toolsOfServer(tools, server);
  const denied = toolsOfServer(denyTools, server);
  return defined({
    enabled_tools: allowed === "all" ? undefined : allowed,
    disabled_tools: denied === "all" || denied.length === 0 ? undefined : denied,
  });
}

/** Whether `codexLimits` and `codexServerLimits` take away all of a denied tool. */
export function codexDenies(agent: Agent, rule: string): boolean {
  if (["Edit", "Write"].includes(rule)) return !mayEdit(agent);
  // Codex has no tool for notebooks or for fetching.
  return ["Bash", "WebSearch", "WebFetch", "NotebookEdit"].includes(rule) || rule.startsWith("mcp__");
}
