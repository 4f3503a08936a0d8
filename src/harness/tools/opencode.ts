// The roster's limits as OpenCode's `permission`, in which the last rule that matches wins.
import type { Agent } from "../../roster/types.ts";
import { maySpawn, mayUse, parseMcpTool, parseTool } from "./vocabulary.ts";

/** Each key of `permission`, and the roster's tools that it covers. */
export const opencodeTools: Readonly<Record<string, readonly string[]>> = {
  read: ["Read"],
  edit: ["Edit", "Write"],
  glob: ["Glob"],
  grep: ["Grep"],
  list: ["Glob"],
  bash: ["Bash"],
  task: ["Agent", "Task"],
  webfetch: ["WebFetch"],
  websearch: ["WebSearch"],
  todowrite: ["TodoWrite"],
  skill: ["Skill"],
  question: ["AskUserQuestion"],
  lsp: ["LSP"],
};

export type Action = "allow" | "deny";
export type Permission = Record<string, Action | Record<string, Action>>;

/** `git:*` is Claude Code's older spelling of `git *`. */
function commands(rules: readonly string[], action: Action): Record<string, Action> {
  const patterns = rules.map(parseTool).flatMap(({ tool, pattern }) => (tool === "Bash" && pattern) || []);
  return Object.fromEntries(patterns.map((pattern) => [pattern.replace(/:\*$/, " *"), action]));
}

function shellRules({ tools, denyTools = [] }: Agent): Record<string, Action> {
  const isWhole = tools?.map(parseTool).some(({ tool, pattern }) => tool === "Bash" && !pattern) ?? true;
  return {
    ...(isWhole ? {} : { "*": "deny", ...commands(tools ?? [], "allow") }),
    ...commands(denyTools, "deny"),
  };
}

function serverRules(rules: readonly string[], action: Action): Permission {
  const named = rules.flatMap((rule) => parseMcpTool(rule) ?? []);
  return Object.fromEntries(named.map(({ server, tool = "*" }) => [`${server}_${tool}`, action]));
}

function isDenied(agent: Agent, key: string, tools: readonly string[]): boolean {
  if (key === "task") return !maySpawn(agent);
  return !tools.some((tool) => mayUse(agent, tool)) || tools.some((tool) => agent.denyTools?.includes(tool));
}

/** An agent's rules come after the user's. So a listed tool is not allowed, which would undo the user's `ask` or `deny`. */
export function opencodePermission(agent: Agent, withheldServers: readonly string[]): Permission {
  const { tools, denyTools = [] } = agent;
  if (tools?.length === 0) return { "*": "deny" };
  const denied = Object.entries(opencodeTools).filter(([key, covered]) => isDenied(agent, key, covered));
  const bash = shellRules(agent);
  return {
    // A server's tools are named `server_tool`.
    ...(tools && { "*_*": "deny", ...serverRules(tools, "allow") }),
    ...(Object.keys(bash).length > 0 && { bash }),
    ...Object.fromEntries(denied.map(([key]) => [key, "deny"])),
    ...serverRules([...denyTools, ...withheldServers.map((server) => `mcp__${server}`)], "deny"),
  };
}
