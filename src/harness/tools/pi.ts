// The roster's limits as Pi's `--tools` and `--exclude-tools`.
import type { Agent } from "../../roster/types.ts";
import { deniedTools, hasPattern, parseMcpTool, parseTool } from "./vocabulary.ts";

const piTools: ReadonlyMap<string, readonly string[]> = new Map([
  ["Read", ["read"]],
  ["Edit", ["edit"]],
  ["Write", ["write"]],
  ["Grep", ["grep"]],
  ["Glob", ["find", "ls"]],
  ["Bash", ["bash"]],
]);

function translate(rule: string): readonly string[] {
  const mcp = parseMcpTool(rule);
  if (mcp === undefined) return piTools.get(parseTool(rule).tool) ?? [];
  return [`mcp__${mcp.server}__${mcp.tool ?? "*"}`.replace(/[^\w*]/g, "_")];
}

function list(option: string, names: readonly string[]): string[] {
  return names.length > 0 ? [option, [...new Set(names)].join(",")] : [];
}

export function piToolArguments(agent: Agent, withheldServers: readonly string[]): string[] {
  const allowed = agent.tools?.flatMap(translate);
  if (allowed?.length === 0) return ["--no-tools"];
  const rules = [...deniedTools(agent), ...withheldServers.map((server) => `mcp__${server}`)];
  // `--tools` keeps every server's tools unless it names one.
  const others = allowed?.every((tool) => !tool.startsWith("mcp__")) ? ["mcp__*"] : [];
  const denied = [...rules.filter((rule) => !hasPattern(rule)).flatMap(translate), ...others];
  return [...list("--tools", allowed ?? []), ...list("--exclude-tools", denied)];
}
