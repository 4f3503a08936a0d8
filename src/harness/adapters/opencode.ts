import { pathToFileURL } from "node:url";
import { parseJson } from "../../files/json.ts";
import type { Output } from "../../files/plan.ts";
import { type InstalledGate, opencodeGatePlugin, spawnTargets } from "../../gate/index.ts";
import { agentNamed } from "../../roster/lookup.ts";
import { isMap } from "../../roster/schema/walk.ts";
import type { Roster } from "../../roster/types.ts";
import type { Adapter, Loss, Wiring } from "../adapter.ts";
import { lossIf } from "../losses.ts";
import { markdownAgent } from "../parts/agent-file.ts";
import { launchGate } from "../parts/gate.ts";
import { grantServerName } from "../parts/grants.ts";
import { hookPlugin } from "../parts/hook-plugin.ts";
import type { Hooks } from "../parts/hooks.ts";
import {
  byName,
  localServer,
  type NamedServer,
  remoteServer,
  serversOf,
  withheldServers,
} from "../parts/mcp.ts";
import { modelFor, providerOf } from "../parts/model.ts";
import { withNative } from "../parts/native.ts";
import { instructionsWithLimits } from "../parts/prose.ts";
import { colleagues, combine, everyone, keys, type Named, unlessEmpty } from "../parts/wiring.ts";
import { opencodeSession } from "../session/formats.ts";
import { patternLosses, shellWrites, wildcardLosses } from "../tools/losses.ts";
import { opencodePermission, type Permission } from "../tools/opencode.ts";
import { maySpawn, mayUse } from "../tools/vocabulary.ts";

const configVariable = "OPENCODE_CONFIG_CONTENT";
const builtInTypes = new Map([
  ["general-purpose", "general"],
  ["Explore", "explore"],
]);

const spell = (variable: string): string => `{env:${variable}}`;

function mcpEntry(named: NamedServer): object {
  if (named[1].url !== undefined) return { type: "remote", ...remoteServer(named, spell) };
  const { command, args, env } = localServer(named[1], spell);
  return { type: "local", command: [command, ...args], environment: env };
}

/** OpenCode's hooks are plugins. */
function pluginsOf(roster: Roster, folder: string, hooks?: Hooks, gate?: InstalledGate): Output[] {
  const forGate = roster.spawnGate ? [opencodeGatePlugin(folder, gate)] : [];
  return [...forGate, ...hookPlugin("opencode", hooks, `${folder}/plugins`)];
}

function delegation(roster: Roster, [name, agent]: Named): Permission {
  if (roster.spawnGate === undefined || !maySpawn(agent)) return {};
  const types = Object.keys(roster.spawnGate.types ?? {}).filter(
    (type) => !Object.hasOwn(roster.agents, type),
  );
  const allowed = [...types.map((type) => builtInTypes.get(type) ?? type), ...spawnTargets(roster, name)];
  return { task: { "*": "deny", ...Object.fromEntries(allowed.map((type) => [type, "allow"])) } };
}

/** An agent's settings, but for its prompt. */
function definition(
  roster: Roster,
  named: Named,
  unattended: readonly string[] = [],
): { fields: Record<string, unknown>; losses: Loss[] } {
  const [name, agent] = named;
  const provider = providerOf(agent, roster);
  const { model, losses } = modelFor("opencode", named, provider ? undefined : /^[^/]+\/./);
  const permission = {
    ...opencodePermission(agent, withheldServers(roster, agent)),
    ...delegation(roster, named),
    ...Object.fromEntries(unattended.map((tool) => [`${grantServerName(name)}_${tool}`, "allow" as const])),
  };
  const ours = {
    description: agent.description,
    mode: agent.native?.opencode?.mode ?? "all",
    model: provider && model ? `${provider}/${model}` : model,
    // A variant is the effort of a model that has variants; other models take the option.
    variant: agent.effort,
    reasoningEffort: agent.effort,
    permission: unlessEmpty(permission),
  };
  // `tools` is the older form of `permission`.
  const native = withNative("opencode", named, ours, [
    "prompt",
    "name",
    ...(ours.permission ? ["tools"] : []),
  ]);
  const hasOne = agent.tools !== undefined && mayUse(agent, "Edit") !== mayUse(agent, "Write");
  return {
    fields: native.fields,
    losses: [
      ...losses,
      ...native.losses,
      ...shellWrites(named),
      ...wildcardLosses(named),
      ...patternLosses(named, ["tools", "denyTools"], ["Bash"]),
      ...lossIf(hasOne && permission.edit === undefined, name, "tools", "`Edit` and `Write` come together"),
    ],
  };
}

function team(roster: Roster, folder: string, agents: readonly Named[]): Wiring {
  return combine(
    agents.map((named) => {
      const { fields, losses } = definition(roster, named);
      const path = `${folder}/agents/${named[0]}.md`;
      return { wanted: [markdownAgent(path, fields, instructionsWithLimits(named[1]))], losses };
    }),
  );
}

/** OpenCode fills in `{env:…}` and `{file:…}` before it parses, so a brace that is only text is escaped. */
function configText(config: object, references: readonly string[]): string {
  return JSON.stringify(config).replace(/\{(?:env|file):[^{}"]*\}?/g, (found) =>
    references.includes(found) ? found : `\\u007b${found.slice(1)}`,
  );
}

export const adapter: Adapter = {
  id: "opencode",
  title: "OpenCode",
  command: "opencode",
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
  session: { api: "chat", needsModel: true, keys: ["autoCompact"], withProvider: ["contextTokens"] },
  unattended: {
    // No other format says which conversation it is.
    headless: ["run", "--format", "json"],
    keyIn: /^\{"type":"\w+","timestamp":\d+,"sessionID":"(\w+)"/m,
    resume: (key) => ["--session", key],
  },

  project(roster, hooks) {
    const servers = byName(serversOf(roster, everyone(roster)), mcpEntry);
    return combine([
      team(roster, ".opencode", everyone(roster)),
      {
        wanted: [
          ...keys("opencode.json", "json", ["mcp"], servers),
          ...pluginsOf(roster, ".opencode", hooks),
        ],
      },
    ]);
  },

  account(roster, name) {
    const self: Named = [name, agentNamed(roster, name)];
    const folder = ".config/opencode";
    const config = `${folder}/opencode.json`;
    const wanted = [
      ...keys(config, "json", [], {
        default_agent: self[1].native?.opencode?.mode === "subagent" ? undefined : name,
      }),
      ...keys(config, "json", ["mcp"], byName(serversOf(roster, [self]), mcpEntry)),
    ];
    return combine([{ wanted }, team(roster, folder, [...new Map([self, ...colleagues(roster, name)])])]);
  },

  // The role is the prompt of the default agent, since every subagent would read it in `instructions`.
  launch(roster, name, { runFolder, args, resume, session, env, hooks, unattended }) {
    const self: Named = [name, agentNamed(roster, name)];
    const { fields, losses } = definition(roster, self, unattended);
    const gate = launchGate(roster, runFolder);
    const plugins = pluginsOf(roster, "opencode", hooks, gate);
    const parsed = parseJson(env[configVariable] || "{}", configVariable);
    const inherited = (isMap(parsed) ? parsed : {}) as { agent?: object; mcp?: object; plugin?: unknown[] };
    const servers = byName(serversOf(roster, [self]), mcpEntry);
    const prompt = `{file:${runFolder}/PROMPT.md}`;
    const key = session.route && spell(session.route.variable);
    const config = {
      ...inherited,
      ...opencodeSession(session),
      default_agent: name,
      agent: { ...inherited.agent, [name]: { ...fields, description: undefined, mode: "all", prompt } },
      mcp: {
        ...inherited.mcp,
        ...Object.fromEntries(withheldServers(roster, self[1]).map((server) => [server, { enabled: false }])),
        ...servers,
      },
      plugin: [
        ...(inherited.plugin ?? []),
        ...plugins.map(({ path }) => pathToFileURL(`${runFolder}/${path}`).href),
      ],
    };
    const references =
      JSON.stringify([inherited, servers, key, prompt]).match(/\{(?:env|file):[^{}"]*\}/g) ?? [];
    const at = args[0] === "run" ? 1 : 0;
    return {
      args: resume ? [...args.slice(0, at), "--continue", ...args.slice(at)] : [...args],
      env: { [configVariable]: configText(config, references) },
      files: [
        { path: "PROMPT.md", content: instructionsWithLimits(self[1]) },
        ...plugins,
        ...(gate?.files ?? []),
      ],
      pasted: JSON.stringify([servers, key]).match(/(?<=\{env:)\w+/g) ?? [],
      losses,
    };
  },
};
