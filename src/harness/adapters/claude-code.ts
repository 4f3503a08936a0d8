import { claudeHostSettings } from "../../gate/host.ts";
import { agentNamed } from "../../roster/lookup.ts";
import type { Agent, Roster } from "../../roster/types.ts";
import type { Adapter, Loss, Wiring } from "../adapter.ts";
import { lossIf } from "../losses.ts";
import { instructions, markdownAgent } from "../parts/agent-file.ts";
import { byName, commonEntry, dollarBraces, serversOf, withheldServers } from "../parts/mcp.ts";
import { withNative } from "../parts/native.ts";
import {
  colleagues,
  combine,
  everyone,
  items,
  jsonFile,
  keys,
  type Named,
  unlessEmpty,
} from "../parts/wiring.ts";
import { deniedTools, hasPattern, mayUse, parseMcpTool, parseTool } from "../tools/vocabulary.ts";

const settingsFile = ".claude/settings.json";

function mcpServers(roster: Roster, agents: readonly Named[]): Record<string, unknown> {
  return byName(serversOf(roster, agents), (server) => ({
    type: server[1].url === undefined ? "stdio" : "http",
    ...commonEntry(server, dollarBraces),
  }));
}

function denied(roster: Roster, agent: Agent): string[] {
  return [...new Set([...deniedTools(agent), ...withheldServers(roster, agent).map((it) => `mcp__${it}`)])];
}

function limitLosses([name, agent]: Named): Loss[] {
  const shellWrites = agent.readOnly === true && mayUse(agent, "Bash");
  return [
    ...lossIf(shellWrites, name, "readOnly", "the shell can still change files; deny `Bash` to close that"),
    ...lossIf(
      agent.tools?.some(hasPattern) === true,
      name,
      "tools",
      "a pattern in brackets gives the whole tool",
    ),
  ];
}

function agentFile(roster: Roster, named: Named): Wiring {
  const [name, agent] = named;
  const { fields, losses } = withNative("claude-code", named, {
    name,
    description: agent.description,
    model: agent.model,
    effort: agent.effort,
    tools: agent.tools,
    disallowedTools: unlessEmpty(denied(roster, agent)),
    mcpServers: unlessEmpty(agent.mcp ?? []),
  });
  return {
    wanted: [markdownAgent(`.claude/agents/${name}.md`, fields, instructions(agent))],
    losses: [...losses, ...limitLosses(named)],
  };
}

export const adapter: Adapter = {
  id: "claude-code",
  title: "Claude Code",
  command: "claude",
  support: {
    role: "enforced",
    agents: "enforced",
    mcp: "enforced",
    secrets: "enforced",
    model: "enforced",
    effort: "enforced",
    tools: "partly",
    readOnly: "partly",
    delegation: "enforced",
    resume: "enforced",
  },

  project(roster) {
    const team = everyone(roster);
    return combine([
      ...team.map((named) => agentFile(roster, named)),
      { wanted: keys(".mcp.json", "json", ["mcpServers"], mcpServers(roster, team)) },
    ]);
  },

  // The role itself comes from `launch`, since every subagent would read it in CLAUDE.md.
  account(roster, name, { workingDirectory }) {
    const self: Named = [name, agentNamed(roster, name)];
    const state = ".claude.json";
    const wanted = [
      ...keys(state, "json", [], { hasCompletedOnboarding: true }, "answer"),
      ...keys(state, "json", ["projects", workingDirectory], { hasTrustDialogAccepted: true }, "answer"),
      ...keys(state, "json", ["mcpServers"], mcpServers(roster, [self])),
      ...items(settingsFile, "json", ["permissions", "deny"], denied(roster, self[1])),
    ];
    return combine([
      { wanted, losses: limitLosses(self) },
      ...colleagues(roster, name).map((named) => agentFile(roster, named)),
    ]);
  },

  managed: (_roster, { gate }) => ({
    wanted: [jsonFile("claude-code/managed-settings.d/50-agent-roster.json", claudeHostSettings(gate))],
    losses: [],
  }),

  launch(roster, name, { runFolder, args, resume }) {
    const agent = agentNamed(roster, name);
    const builtIn = agent.tools?.map((rule) => parseTool(rule).tool).filter((tool) => !parseMcpTool(tool));
    const options = {
      "append-system-prompt-file": `${runFolder}/PROMPT.md`,
      // Otherwise a resumed conversation keeps the role that it began with.
      "system-prompt-snapshot": "off",
      settings: `${runFolder}/settings.json`,
      "mcp-config": `${runFolder}/mcp.json`,
      model: agent.model,
      effort: agent.effort,
      tools: builtIn && [...new Set(builtIn)].join(","),
    };
    // With a space, an option that takes a list would swallow the user's prompt or subcommand.
    const ours = Object.entries(options).flatMap(([key, value]) =>
      value === undefined ? [] : `--${key}=${value}`,
    );
    return {
      args: [...ours, ...(resume ? ["--continue"] : []), ...args],
      env: {},
      files: [
        { path: "PROMPT.md", content: instructions(agent) },
        jsonFile("settings.json", { permissions: { deny: denied(roster, agent) } }),
        jsonFile("mcp.json", { mcpServers: mcpServers(roster, [[name, agent]]) }),
      ],
      losses: limitLosses([name, agent]),
    };
  },
};
