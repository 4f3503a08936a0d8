// The roster names tools as Claude Code does: `Read`, `Bash(git:*)`, `mcp__server__tool`.
import type { Agent } from "../../roster/types.ts";

/** The tools whose job is to change files, which `readOnly` takes away. */
export const editingTools: readonly string[] = ["Edit", "Write", "NotebookEdit"];

export interface ToolRule {
  tool: string;
  /** What stood in brackets. */
  pattern?: string;
}

export function parseTool(rule: string): ToolRule {
  const [, tool, pattern] = /^([^(]+)\((.*)\)$/s.exec(rule) ?? [];
  if (tool === undefined || pattern === undefined) return { tool: rule };
  return pattern === "*" ? { tool } : { tool, pattern };
}

export function hasPattern(rule: string): boolean {
  return parseTool(rule).pattern !== undefined;
}

/** `tool` is absent for all of the server's tools. */
export function parseMcpTool(name: string): { server: string; tool?: string } | undefined {
  const [, server, tool] = /^mcp__(.+?)(?:__(.+))?$/.exec(name) ?? [];
  if (server === undefined) return undefined;
  return tool === undefined || tool === "*" ? { server } : { server, tool };
}

/** `denyTools`, and what `readOnly` adds to it. */
export function deniedTools({ denyTools = [], readOnly }: Agent): string[] {
  return [...new Set([...denyTools, ...(readOnly ? editingTools : [])])];
}

/** Whether the agent has any use of the tool. */
export function mayUse(agent: Agent, tool: string): boolean {
  const isListed = agent.tools?.some((rule) => parseTool(rule).tool === tool) ?? true;
  return isListed && !deniedTools(agent).some((rule) => parseTool(rule).tool === tool && !hasPattern(rule));
}

export function mayEdit(agent: Agent): boolean {
  return mayUse(agent, "Edit") || mayUse(agent, "Write");
}

/** `Task` is the tool's earlier name. */
export function maySpawn(agent: Agent): boolean {
  const names = ["Agent", "Task"];
  return names.some((tool) => mayUse(agent, tool)) && !names.some((tool) => agent.denyTools?.includes(tool));
}

/** The tools of one server that these rules name: all of them, or some by name. */
export function toolsOfServer(rules: readonly string[], server: string): "all" | string[] {
  const named = rules
    .flatMap((rule) => parseMcpTool(rule) ?? [])
    .filter((it) => [server, "*"].includes(it.server));
  return named.some(({ tool }) => tool === undefined) ? "all" : named.flatMap(({ tool }) => tool ?? []);
}

export function mayUseServer({ tools, denyTools = [] }: Agent, server: string): boolean {
  const allowed = tools === undefined ? "all" : toolsOfServer(tools, server);
  return allowed.length > 0 && toolsOfServer(denyTools, server) !== "all";
}

export function hasLimits(agent: Agent): boolean {
  return agent.tools !== undefined || deniedTools(agent).length > 0;
}
