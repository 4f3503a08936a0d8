import type { AnswerEntry } from "../../files/entries/entry.ts";
import { claudeHostSettings } from "../../gate/host.ts";
import { claudeGateSettings, type InstalledGate } from "../../gate/index.ts";
import { agentNamed } from "../../roster/lookup.ts";
import type { Agent, Roster } from "../../roster/types.ts";
import type { Adapter, LaunchRequest, Loss, Wiring } from "../adapter.ts";
import { lossIf } from "../losses.ts";
import { instructions, markdownAgent } from "../parts/agent-file.ts";
import { launchGate } from "../parts/gate.ts";
import { grantServerName } from "../parts/grants.ts";
import { type Hooks, hookEntries, hookGroups } from "../parts/hooks.ts";
import { byName, commonEntry, dollarBraces, serversOf, withheldServers } from "../parts/mcp.ts";
import { modelFor } from "../parts/model.ts";
import { nativeNotPassed, withNative } from "../parts/native.ts";
import { instructionsWithLimits } from "../parts/prose.ts";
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
import { claudeSession } from "../session/formats.ts";
import { patternLosses, shellWrites } from "../tools/losses.ts";
import { deniedTools, mayEdit, parseMcpTool, parseTool, toolsOfServer } from "../tools/vocabulary.ts";

const settingsFile = ".claude/settings.json";
const state = ".claude.json";
const anyName = /./;

function mcpServers(roster: Roster, agents: readonly Named[]): Record<string, unknown> {
  return byName(serversOf(roster, agents), (server) => ({
    type: server[1].url === undefined ? "stdio" : "http",
    ...commonEntry(server, dollarBraces),
  }));
}

/** The settings that register a launch's hooks. */
function hookSettings(gate: InstalledGate | undefined, hooks: Hooks | undefined): object {
  const forGate = gate && claudeGateSettings(gate);
  if (hooks === undefined) return forGate ?? {};
  return { ...forGate, hooks: hookGroups("claude-code", hooks, forGate?.hooks), disableAllHooks: false };
}

function denied(roster: Roster, agent: Agent): string[] {
  return [...new Set([...deniedTools(agent), ...withheldServers(roster, agent).map((it) => `mcp__${it}`)])];
}

/** The role, and the losses of its limits. Limits are said in words only when some are not enforced. */
function role(named: Named): { text: string; losses: Loss[] } {
  const losses = [...shellWrites(named), ...patternLosses(named, ["tools"])];
  return { text: (losses.length > 0 ? instructionsWithLimits : instructions)(named[1]), losses };
}

function agentFile(roster: Roster, named: Named): Wiring {
  const [name, agent] = named;
  const { text, losses } = role(named);
  const ours = {
    name,
    description: agent.description,
    model: modelFor("claude-code", named, anyName).model,
    effort: agent.effort,
    tools: agent.tools,
    disallowedTools: unlessEmpty(denied(roster, agent)),
    mcpServers: unlessEmpty(serversOf(roster, [named]).map(([server]) => server)),
  };
  // `memory` switches the editing tools on.
  const native = withNative("claude-code", named, ours, mayEdit(agent) ? [] : ["memory"]);
  return {
    wanted: [markdownAgent(`.claude/agents/${name}.md`, native.fields, text)],
    losses: [...losses, ...native.losses],
  };
}

/** `--tools` lists only built-in tools. Servers are limited by starting no others. */
function toolOptions(
  { mcpServers = {} }: Roster,
  [name, { tools }]: Named,
): { args: string[]; losses: Loss[] } {
  if (tools === undefined) return { args: [], losses: [] };
  const builtIn = new Set(tools.map((rule) => parseTool(rule).tool).filter((tool) => !parseMcpTool(tool)));
  const servers = tools.flatMap((rule) => parseMcpTool(rule)?.server ?? []);
  const areOurs = servers.every((server) => Object.hasOwn(mcpServers, server));
  const areWhole = servers.every((server) => toolsOfServer(tools, server) === "all");
  const reason = "of MCP tools, only whole servers of the roster can be listed; deny the others by name";
  return {
    args: [`--tools=${[...builtIn].join(",")}`, ...(areOurs ? ["--strict-mcp-config"] : [])],
    losses: lossIf(!areOurs || !areWhole, name, "tools", reason),
  };
}

/** Claude Code asks whether to use a key that it finds in the environment, and remembers it by its end. */
function approveKey({ ANTHROPIC_API_KEY: key }: LaunchRequest["env"]): AnswerEntry[] {
  const at = ["customApiKeyResponses", "approved"];
  return key ? [{ kind: "answer", path: state, format: "json", at, value: [key.trim().slice(-20)] }] : [];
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
  session: { api: "messages", keys: ["contextTokens", "autoCompact", "transcriptDays", "theme"] },
  unattended: {
    headless: ["-p"],
    begin: (key) => ["--session-id", key],
    resume: (key) => ["--resume", key],
    screen: {
      ready: /^─{20}.*\n❯/m,
      busy: /esc to interrupt/,
      asking: /(enter to (confirm|select)|esc to (cancel|decline)).*$/i,
    },
    rateLimit: /^\W*(You've hit your .*limit|API Error.*\b(429|529)\b)/m,
  },

  // The project's gate is written whatever `harnesses` holds.
  project(roster, hooks) {
    const team = everyone(roster);
    return combine([
      ...team.map((named) => agentFile(roster, named)),
      { wanted: keys(".mcp.json", "json", ["mcpServers"], mcpServers(roster, team)) },
      { wanted: hookEntries("claude-code", hooks, settingsFile) },
    ]);
  },

  // The role itself comes from `launch`, since every subagent would read it in CLAUDE.md.
  account(roster, name, { workingDirectory }) {
    const self: Named = [name, agentNamed(roster, name)];
    const servers = mcpServers(roster, [self]);
    const wanted = [
      ...keys(state, "json", [], { hasCompletedOnboarding: true }, "answer"),
      ...keys(state, "json", ["projects", workingDirectory], { hasTrustDialogAccepted: true }, "answer"),
      ...keys(state, "json", ["mcpServers"], servers),
      ...keys(settingsFile, "json", [], { skipDangerousModePermissionPrompt: true }),
      ...items(settingsFile, "json", ["enabledMcpjsonServers"], Object.keys(servers)),
      ...items(settingsFile, "json", ["permissions", "deny"], denied(roster, self[1])),
    ];
    return combine([
      { wanted, losses: role(self).losses },
      ...colleagues(roster, name).map((named) => agentFile(roster, named)),
    ]);
  },

  managed: (_roster, { gate, hooks }) => ({
    wanted: [
      jsonFile("claude-code/managed-settings.d/50-agent-roster.json", {
        hooks: hookGroups("claude-code", hooks, gate && claudeHostSettings(gate).hooks),
      }),
    ],
    losses: [],
  }),

  launch(roster, name, { runFolder, args, resume, session, hooks, unattended = [] }) {
    const agent = agentNamed(roster, name);
    const self: Named = [name, agent];
    const { text, losses } = role(self);
    const tools = toolOptions(roster, self);
    const gate = launchGate(roster, runFolder);
    const own = grantServerName(name);
    const servers = mcpServers(roster, [self]);
    // Otherwise the first turn may begin without them, or have to search for them.
    if (unattended.length > 0) servers[own] = { ...(servers[own] as object), alwaysLoad: true };
    const options = {
      "append-system-prompt-file": `${runFolder}/PROMPT.md`,
      // Otherwise a resumed conversation keeps the role that it began with.
      "system-prompt-snapshot": "off",
      settings: `${runFolder}/settings.json`,
      "mcp-config": `${runFolder}/mcp.json`,
      model: modelFor("claude-code", self, anyName).model,
      effort: agent.effort,
      // Not in the settings, which the user's own `--settings` would replace.
      "allowed-tools": unlessEmpty(unattended.map((tool) => `mcp__${own}__${tool}`))?.join(","),
      "disallowed-tools": unlessEmpty(denied(roster, agent))?.join(","),
    };
    // With a space, an option that takes a list would swallow the user's prompt or subcommand.
    const ours = Object.entries(options).flatMap(([key, value]) =>
      value === undefined ? [] : `--${key}=${value}`,
    );
    return {
      args: [...ours, ...tools.args, ...(resume ? ["--continue"] : []), ...args],
      env: {},
      files: [
        { path: "PROMPT.md", content: text },
        jsonFile("settings.json", {
          ...hookSettings(gate, hooks),
          ...claudeSession(session),
          disabledMcpjsonServers: withheldServers(roster, agent),
        }),
        jsonFile("mcp.json", { mcpServers: servers }),
        ...(gate?.files ?? []),
      ],
      answers: approveKey,
      losses: [...losses, ...tools.losses, ...nativeNotPassed("claude-code", self)],
    };
  },
};
