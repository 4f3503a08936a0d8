import { agentNamed } from "../../roster/lookup.ts";
import type { Roster } from "../../roster/types.ts";
import type { Adapter, Wiring } from "../adapter.ts";
import { withoutExpansion } from "../parts/mcp.ts";
import { modelFor } from "../parts/model.ts";
import { type AgentFormat, namedAgents } from "../parts/named-agents.ts";
import { limitKeys, notPassed, unexpressed } from "../parts/prose.ts";
import { colleagues, combine, everyone, flag, keys, type Named } from "../parts/wiring.ts";

const format: AgentFormat = { id: "antigravity", keys: { model: "model" }, models: /^(inherit|flash|pro)$/ };

function team(roster: Roster, folder: string, agents: readonly Named[], users: readonly Named[]): Wiring {
  const { entries, losses } = withoutExpansion(roster, users, (serverUrl, headers) =>
    Object.keys(headers).length === 0 ? { serverUrl } : undefined,
  );
  return combine([
    namedAgents(format, `${folder}/agents`, roster, agents, users),
    { wanted: keys(`${folder}/mcp_config.json`, "json", ["mcpServers"], entries), losses },
  ]);
}

export const adapter: Adapter = {
  id: "antigravity",
  title: "Antigravity",
  command: "agy",
  support: {
    role: "partly",
    agents: "enforced",
    mcp: "enforced",
    secrets: "partly",
    model: "enforced",
    effort: "partly",
    tools: "prose",
    readOnly: "prose",
    delegation: "prose",
    resume: "partly",
  },

  project: (roster) => team(roster, ".agents", everyone(roster), everyone(roster)),

  // `launch` chooses the agent's own file with `--agent`.
  account(roster, name) {
    const self: Named = [name, agentNamed(roster, name)];
    return team(roster, ".gemini/config", [...new Map([self, ...colleagues(roster, name)])], [self]);
  },

  launch(roster, name, { args, resume, inAccount }) {
    const self: Named = [name, agentNamed(roster, name)];
    const { model, losses } = modelFor("antigravity", self);
    const ours = [...flag("--agent", name), ...flag("--model", model), ...flag("--effort", self[1].effort)];
    return {
      args: [...ours, ...(resume ? ["-c"] : []), ...args],
      env: {},
      files: [],
      losses: [...losses, ...notPassed(self, ["role", "mcp"], inAccount), ...unexpressed(self, limitKeys)],
    };
  },
};
