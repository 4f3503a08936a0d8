// Pi has no subagents, so a role reaches it through `launch`, or in an account through its system prompt's file.

import { agentNamed } from "../../roster/lookup.ts";
import type { Roster } from "../../roster/types.ts";
import type { Adapter, Loss } from "../adapter.ts";
import { hookPlugin } from "../parts/hook-plugin.ts";
import {
  byName,
  commonEntry,
  dollarBraces,
  type Server,
  serversOf,
  sharedServerLosses,
  withheldServers,
} from "../parts/mcp.ts";
import { modelFor } from "../parts/model.ts";
import { block, instructionsWithLimits, launchOnly, roleFiles } from "../parts/prose.ts";
import { combine, everyone, flag, keys, type Named } from "../parts/wiring.ts";
import { piSession } from "../session/formats.ts";
import { patternLosses, shellWrites, wildcardLosses } from "../tools/losses.ts";
import { piToolArguments } from "../tools/pi.ts";

/** These are known only as the first argument, and start no conversation. */
const subcommands = ["install", "remove", "uninstall", "update", "list", "config", "auth", "mcp"];

/** Pi expands `$NAME` in a value, and runs one that starts with `!`. */
function asText(values: Server["env"] = {}): NonNullable<Server["env"]> {
  const escaped = Object.entries(values).map(([key, value]) => [
    key,
    typeof value === "string" ? value.replace(/\$|^!/g, "$$$&") : value,
  ]);
  return Object.fromEntries(escaped);
}

function mcpServers(roster: Roster, agents: readonly Named[]): Record<string, unknown> {
  return byName(serversOf(roster, agents), ([name, server]) => ({
    ...commonEntry(
      [name, { ...server, env: asText(server.env), headers: asText(server.headers) }],
      dollarBraces,
    ),
    // By default a server is reached only through a tool that `tools` would take away.
    exposure: "direct",
  }));
}

/** Pi takes the servers and hooks of one run from an extension. */
function extension(servers: Record<string, unknown>, more: readonly string[]): string {
  const pairs = JSON.stringify(Object.entries(servers));
  const statements = [`for (const [name, server] of ${pairs}) pi.registerMcpServer(name, server);`, ...more];
  return `export default function (pi) {\n  ${statements.join("\n  ")}\n}\n`;
}

function limitLosses(named: Named): Loss[] {
  return [...shellWrites(named), ...wildcardLosses(named), ...patternLosses(named, ["tools", "denyTools"])];
}

export const adapter: Adapter = {
  id: "pi",
  title: "Pi",
  command: "pi",
  support: {
    role: "enforced",
    agents: "prose",
    mcp: "enforced",
    secrets: "enforced",
    model: "enforced",
    effort: "enforced",
    tools: "partly",
    readOnly: "partly",
    delegation: "prose",
    resume: "enforced",
  },
  session: { api: "chat", needsModel: true, keys: ["autoCompact", "theme"], withProvider: ["contextTokens"] },
  unattended: {
    headless: ["-p"],
    begin: (key) => ["--session-id", key],
    resume: (key) => ["--session-id", key],
    rateLimit: /^429\b/m,
  },

  project(roster, hooks) {
    const team = everyone(roster);
    const { wanted, losses } = roleFiles(roster);
    return combine([
      { wanted, losses: losses.map((loss) => ({ ...loss, reason: "enforced only under `roster launch`" })) },
      {
        wanted: keys(".pi/mcp.json", "json", ["mcpServers"], mcpServers(roster, team)),
        losses: sharedServerLosses(roster, team, serversOf(roster, team)),
      },
      { losses: team.flatMap((named) => launchOnly("pi", named, ["model", "effort"])) },
      { wanted: hookPlugin("pi", hooks, ".pi/extensions") },
    ]);
  },

  account(roster, name, { workingDirectory }) {
    const self: Named = [name, agentNamed(roster, name)];
    const wanted = [
      block(".pi/agent/APPEND_SYSTEM.md", instructionsWithLimits(self[1])),
      ...keys(".pi/agent/mcp.json", "json", ["mcpServers"], mcpServers(roster, [self])),
      ...keys(".pi/agent/trust.json", "json", [], { [workingDirectory]: true }, "answer"),
    ];
    return { wanted, losses: limitLosses(self) };
  },

  launch(roster, name, { runFolder, args, resume, session, hooks }) {
    if (subcommands.includes(args[0] ?? "")) return { args: [...args], env: {}, files: [], losses: [] };
    const agent = agentNamed(roster, name);
    const self: Named = [name, agent];
    const { model, losses } = modelFor("pi", self);
    const settings = piSession(session, agent.effort !== undefined);
    const plugins = hookPlugin("pi", hooks, "extensions");
    return {
      args: [
        ...flag("--append-system-prompt", `${runFolder}/PROMPT.md`),
        ...flag("--extension", `${runFolder}/roster.js`),
        ...plugins.flatMap(({ path }) => flag("--extension", `${runFolder}/${path}`)),
        ...settings.args,
        ...flag("--model", model),
        ...flag("--thinking", agent.effort),
        ...piToolArguments(agent, withheldServers(roster, agent)),
        ...(resume ? ["--continue"] : []),
        ...args,
      ],
      env: {},
      files: [
        { path: "PROMPT.md", content: instructionsWithLimits(agent) },
        { path: "roster.js", content: extension(mcpServers(roster, [self]), settings.statements) },
        ...plugins,
      ],
      losses: [...losses, ...limitLosses(self)],
    };
  },
};
