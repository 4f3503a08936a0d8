import { agentNamed } from "../../roster/lookup.ts";
import type { Roster } from "../../roster/types.ts";
import type { Adapter, Wiring } from "../adapter.ts";
import { markdownAgent } from "../parts/agent-file.ts";
import { byName, commonEntry, dollarBraces, serversOf } from "../parts/mcp.ts";
import { modelFor } from "../parts/model.ts";
import { type AgentFormat, namedAgents } from "../parts/named-agents.ts";
import { atWork, instructionsWithLimits, limitKeys, notPassed, unexpressed } from "../parts/prose.ts";
import { colleagues, combine, everyone, flag, keys, type Named } from "../parts/wiring.ts";

const format: AgentFormat = { id: "cursor", keys: { model: "model", readOnly: "readonly" } };

function team(roster: Roster, agents: readonly Named[], users: readonly Named[]): Wiring {
  const servers = byName(serversOf(roster, users), (server) =>
    commonEntry(server, (name) => dollarBraces(`env:${name}`)),
  );
  return combine([
    namedAgents(format, ".cursor/agents", roster, agents, users),
    { wanted: keys(".cursor/mcp.json", "json", ["mcpServers"], servers) },
  ]);
}

export const adapter: Adapter = {
  id: "cursor",
  title: "Cursor",
  command: "agent",
  support: {
    role: "partly",
    agents: "enforced",
    mcp: "enforced",
    secrets: "enforced",
    model: "enforced",
    effort: "unsupported",
    tools: "prose",
    readOnly: "partly",
    delegation: "prose",
    resume: "partly",
  },

  project: (roster) => team(roster, everyone(roster), everyone(roster)),

  // Cursor has no known file of instructions for a user, so the role is a rule of the working directory.
  account(roster, name, place) {
    const self: Named = [name, agentNamed(roster, name)];
    const rule = markdownAgent(
      atWork(place, ".cursor/rules/roster-role.mdc"),
      { alwaysApply: true },
      instructionsWithLimits(self[1]),
    );
    return combine([
      { wanted: [rule], losses: unexpressed(self, [...limitKeys, "effort"]) },
      team(roster, colleagues(roster, name), [self]),
    ]);
  },

  launch(roster, name, { args, resume, inAccount }) {
    const self: Named = [name, agentNamed(roster, name)];
    const { model, losses } = modelFor("cursor", self);
    return {
      args: [...flag("--model", model), ...(resume ? ["--continue"] : []), ...args],
      env: {},
      files: [],
      losses: [
        ...losses,
        ...notPassed(self, ["role", "mcp"], inAccount),
        ...unexpressed(self, [...limitKeys, "effort"]),
      ],
    };
  },
};
