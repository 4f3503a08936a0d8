// Hermes has no named agents, and no settings of a project's own.
import { agentNamed } from "../../roster/lookup.ts";
import type { Adapter } from "../adapter.ts";
import { byName, commonEntry, dollarBraces, serversOf } from "../parts/mcp.ts";
import { modelFor } from "../parts/model.ts";
import {
  block,
  instructionsWithLimits,
  launchOnly,
  limitKeys,
  notPassed,
  roleFiles,
  unexpressed,
  ungated,
} from "../parts/prose.ts";
import { combine, everyone, flag, keys, type Named } from "../parts/wiring.ts";

export const adapter: Adapter = {
  id: "hermes",
  title: "Hermes",
  command: "hermes",
  support: {
    role: "enforced",
    agents: "prose",
    mcp: "partly",
    secrets: "enforced",
    model: "enforced",
    effort: "enforced",
    tools: "prose",
    readOnly: "prose",
    delegation: "prose",
    resume: "partly",
  },

  project(roster) {
    const team = everyone(roster);
    const losses = [
      ...team.flatMap((named) => [
        ...unexpressed(named, ["mcp"]),
        ...launchOnly("hermes", named, ["model", "effort"]),
      ]),
      ...ungated(roster, team),
    ];
    return combine([roleFiles(roster), { losses }]);
  },

  account(roster, name) {
    const self: Named = [name, agentNamed(roster, name)];
    const servers = byName(serversOf(roster, [self]), (server) => commonEntry(server, dollarBraces));
    return {
      wanted: [
        block(".hermes/SOUL.md", instructionsWithLimits(self[1])),
        ...keys(".hermes/config.yaml", "yaml", ["mcp_servers"], servers),
      ],
      losses: [...unexpressed(self, limitKeys), ...ungated(roster, [self])],
    };
  },

  launch(roster, name, { args, resume, inAccount }) {
    const self: Named = [name, agentNamed(roster, name)];
    const { model, losses } = modelFor("hermes", self);
    return {
      // `-c` would take an argument after it for a conversation's name.
      args: [
        ...flag("-m", model),
        ...flag("--reasoning", self[1].effort),
        ...args,
        ...(resume ? ["-c"] : []),
      ],
      env: { ...(!inAccount && { HERMES_EPHEMERAL_SYSTEM_PROMPT: instructionsWithLimits(self[1]) }) },
      files: [],
      losses: [...losses, ...notPassed(self, ["mcp"], inAccount), ...unexpressed(self, limitKeys)],
    };
  },
};
