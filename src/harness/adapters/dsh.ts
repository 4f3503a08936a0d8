// DSH is a list of plugins, changed by patches: each agent and each server is a row. A project has no patch of its own.

import { YamlExpression } from "../../files/entries/entry.ts";
import { editor } from "../../files/entries/yaml.ts";
import { spawnTargets } from "../../gate/index.ts";
import { agentNamed } from "../../roster/lookup.ts";
import type { Roster } from "../../roster/types.ts";
import type { Adapter, Loss } from "../adapter.ts";
import { lossIf } from "../losses.ts";
import { commonEntry, serversOf } from "../parts/mcp.ts";
import { modelFor, providerOf } from "../parts/model.ts";
import {
  instructionsWithLimits,
  launchOnly,
  limitKeys,
  roleFiles,
  unexpressed,
  ungated,
} from "../parts/prose.ts";
import { combine, everyone, flag, items, type Named } from "../parts/wiring.ts";
import { dshSession } from "../session/formats.ts";

/** A persona is a template with no known escape. */
function persona([name, agent]: Named): { text: string; losses: Loss[] } {
  const text = instructionsWithLimits(agent);
  const reason = "`{{` would start a template, so it is written `{ {`";
  return { text: text.replace(/\{(?=\{)/g, "{ "), losses: lossIf(text.includes("{{"), name, "role", reason) };
}

function insert(id: string, plugin: string, config: object): object {
  return { insert: [{ id: `roster-${id}`, name: `@deepseek-ai/${plugin}`, config }] };
}

/** Each row is a tool of the whole session, so only the agent's own delegates get one. */
function rows(roster: Roster, self: Named): { patches: object[]; losses: Loss[] } {
  const delegates = spawnTargets(roster, self[0]).map((name): Named => [name, agentNamed(roster, name)]);
  const agents = delegates.map((named) => {
    const { model } = modelFor("dsh", named);
    const toolName = `agent_${named[0].replaceAll(".", "_")}`.slice(0, 64);
    const config = {
      provider: "spawn",
      toolName,
      persona: persona(named).text,
      ...(model && { agentOptions: { model } }),
    };
    return insert(`agent-${named[0]}`, "dsh-tool-subagent", config);
  });
  // The expression is run as code. The rules admit only plain names of variables.
  const spell = (variable: string): YamlExpression => new YamlExpression(`process.env.${variable}`);
  const servers = serversOf(roster, [self]).map((server) => {
    const transport = server[1].url === undefined ? "stdio" : "streamable-http";
    return insert(`mcp-${server[0]}`, "dsh-mcp-client", {
      serverName: server[0],
      transport,
      ...commonEntry(server, spell),
    });
  });
  return {
    patches: [...agents, ...servers],
    losses: [
      ...delegates.flatMap((named) => [
        ...persona(named).losses,
        ...unexpressed(named, [...limitKeys, "effort"]),
      ]),
      ...unexpressed(self, [...limitKeys, "effort"]),
      ...unexpressed(self, providerOf(self[1], roster) ? [] : ["model"]),
      ...ungated(roster, [self]),
    ],
  };
}

export const adapter: Adapter = {
  id: "dsh",
  title: "DSH",
  command: "dsh",
  support: {
    role: "enforced",
    agents: "partly",
    mcp: "partly",
    secrets: "enforced",
    model: "partly",
    effort: "unsupported",
    tools: "prose",
    readOnly: "prose",
    delegation: "prose",
    resume: "unsupported",
  },
  session: { api: "chat", needsModel: true, keys: ["autoCompact"], withProvider: ["contextTokens"] },

  project(roster) {
    const team = everyone(roster);
    const losses = [
      ...team.flatMap((named) => [
        ...unexpressed(named, ["mcp", "effort"]),
        ...launchOnly("dsh", named, ["model"]),
      ]),
      ...ungated(roster, team),
    ];
    return combine([roleFiles(roster), { losses }]);
  },

  // The role itself comes from `launch`, since every subagent would read it in AGENTS.md.
  account(roster, name) {
    const { patches, losses } = rows(roster, [name, agentNamed(roster, name)]);
    return { wanted: items(".dsh/cordis.patch.yml", "yaml", [], patches), losses };
  },

  launch(roster, name, { runFolder, args, inAccount, session }) {
    const self: Named = [name, agentNamed(roster, name)];
    const role = persona(self);
    const { patches, losses } = rows(roster, self);
    const patch = [
      { id: "system-prompt", config: { persona: role.text } },
      ...dshSession(session),
      ...(inAccount ? [] : patches),
    ];
    return {
      args: [...flag("--patch", `${runFolder}/patch.yml`), ...args],
      env: {},
      files: [{ path: "patch.yml", content: editor.format(patch) }],
      losses: [...role.losses, ...losses],
    };
  },
};
