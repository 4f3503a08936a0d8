import { agentNamed } from "../../roster/lookup.ts";
import type { Roster } from "../../roster/types.ts";
import type { Adapter, Wiring } from "../adapter.ts";
import { withoutExpansion } from "../parts/mcp.ts";
import { type AgentFormat, namedAgents } from "../parts/named-agents.ts";
import { block, instructionsWithLimits, limitKeys, notPassed, unexpressed } from "../parts/prose.ts";
import { colleagues, combine, everyone, keys, type Named } from "../parts/wiring.ts";

const format: AgentFormat = { id: "zcode", keys: { model: "model", effort: "effort" } };
const unsettable = [...limitKeys, "model", "effort"] as const;

function team(roster: Roster, config: string, agents: readonly Named[], users: readonly Named[]): Wiring {
  const { entries, losses } = withoutExpansion(roster, users, (url, headers) => ({
    type: "http",
    url,
    headers,
  }));
  const typed = Object.entries(entries).map(([name, entry]) => [name, { type: "stdio", ...entry }]);
  return combine([
    namedAgents(format, ".zcode/agents", roster, agents, users),
    { wanted: keys(config, "json", ["mcp", "servers"], Object.fromEntries(typed)), losses },
  ]);
}

export const adapter: Adapter = {
  id: "zcode",
  title: "ZCode",
  command: "zcode",
  support: {
    role: "partly",
    agents: "enforced",
    mcp: "enforced",
    secrets: "partly",
    model: "partly",
    effort: "partly",
    tools: "prose",
    readOnly: "prose",
    delegation: "prose",
    resume: "partly",
  },

  project: (roster) => team(roster, ".zcode/config.json", everyone(roster), everyone(roster)),

  account(roster, name) {
    const self: Named = [name, agentNamed(roster, name)];
    return combine([
      {
        wanted: [block(".zcode/AGENTS.md", instructionsWithLimits(self[1]))],
        losses: unexpressed(self, unsettable),
      },
      team(roster, ".zcode/cli/config.json", colleagues(roster, name), [self]),
    ]);
  },

  launch(roster, name, { args, resume, inAccount }) {
    const self: Named = [name, agentNamed(roster, name)];
    return {
      args: [...(resume ? ["-c"] : []), ...args],
      env: {},
      files: [],
      losses: [...notPassed(self, ["role", "mcp"], inAccount), ...unexpressed(self, unsettable)],
    };
  },
};
