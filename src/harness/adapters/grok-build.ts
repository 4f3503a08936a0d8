import { agentNamed } from "../../roster/lookup.ts";
import type { Roster } from "../../roster/types.ts";
import type { Adapter, Wiring } from "../adapter.ts";
import { markdownAgent } from "../parts/agent-file.ts";
import { byName, commonEntry, dollarBraces, serversOf } from "../parts/mcp.ts";
import { modelFor } from "../parts/model.ts";
import { type AgentFormat, namedAgents } from "../parts/named-agents.ts";
import { withNative } from "../parts/native.ts";
import { instructionsWithLimits, limitKeys, notPassed, unexpressed } from "../parts/prose.ts";
import { colleagues, combine, everyone, flag, keys, type Named } from "../parts/wiring.ts";

const format: AgentFormat = { id: "grok-build", keys: { effort: "effort" } };

function team(roster: Roster, agents: readonly Named[], users: readonly Named[]): Wiring {
  const servers = byName(serversOf(roster, users), (server) => commonEntry(server, dollarBraces));
  return combine([
    namedAgents(format, ".grok/agents", roster, agents, users),
    { wanted: keys(".grok/config.toml", "toml", ["mcp_servers"], servers) },
  ]);
}

export const adapter: Adapter = {
  id: "grok-build",
  title: "Grok Build",
  command: "grok",
  support: {
    role: "enforced",
    agents: "enforced",
    mcp: "enforced",
    secrets: "enforced",
    model: "partly",
    effort: "enforced",
    tools: "prose",
    readOnly: "prose",
    delegation: "prose",
    resume: "partly",
  },

  project: (roster) => team(roster, everyone(roster), everyone(roster)),

  // The role itself comes from `launch`, since every subagent would read it in AGENTS.md.
  account(roster, name) {
    const self: Named = [name, agentNamed(roster, name)];
    return combine([
      { losses: unexpressed(self, limitKeys) },
      team(roster, colleagues(roster, name), [self]),
    ]);
  },

  launch(roster, name, { runFolder, args, resume, inAccount }) {
    const self: Named = [name, agentNamed(roster, name)];
    const { model, losses } = modelFor("grok-build", self);
    const { fields } = withNative("grok-build", self, { name, description: self[1].description });
    const ours = [
      ...flag("--agent", `${runFolder}/agent.md`),
      ...flag("-m", model),
      ...flag("--effort", self[1].effort),
    ];
    return {
      args: [...ours, ...(resume ? ["-c"] : []), ...args],
      env: {},
      files: [markdownAgent("agent.md", fields, instructionsWithLimits(self[1]))],
      losses: [...losses, ...notPassed(self, ["mcp"], inAccount), ...unexpressed(self, limitKeys)],
    };
  },
};
