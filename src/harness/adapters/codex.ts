import { stringify } from "smol-toml";
import { shellWord } from "../../files/shell.ts";
import { codexGateEntries, codexGateHook, type InstalledGate } from "../../gate/index.ts";
import { refuse } from "../../roster/finding.ts";
import { agentNamed } from "../../roster/lookup.ts";
import { quote } from "../../roster/text.ts";
import type { Roster } from "../../roster/types.ts";
import type { Adapter, Loss, Wiring } from "../adapter.ts";
import { lossIf } from "../losses.ts";
import { notice } from "../parts/agent-file.ts";
import { type HookGroup, overrides, trustedHooks } from "../parts/codex-overrides.ts";
import { launchGate } from "../parts/gate.ts";
import { grantServerName } from "../parts/grants.ts";
import { hookEntries, hookGroups } from "../parts/hooks.ts";
import {
  byName,
  headerVariable,
  type NamedServer,
  programWith,
  secretsIn,
  serversOf,
  sharedServerLosses,
  textsIn,
  withheldServers,
} from "../parts/mcp.ts";
import { modelFor } from "../parts/model.ts";
import { nativeNotPassed, withNative } from "../parts/native.ts";
import { instructionsWithLimits, limitKeys, unexpressed } from "../parts/prose.ts";
import {
  colleagues,
  combine,
  defined,
  everyone,
  jsonFile,
  keys,
  type Named,
  unlessEmpty,
} from "../parts/wiring.ts";
import { codexSession } from "../session/formats.ts";
import { codexDenies, codexLimits, codexServerLimits } from "../tools/codex.ts";
import { mayUse } from "../tools/vocabulary.ts";

const configFile = ".codex/config.toml";

/** Codex expands nothing, and gives a server only the variables that it names. */
function mcpEntry([name, server]: NamedServer): Record<string, unknown> {
  const { url, headers, env } = server;
  if (url !== undefined) {
    const variables = secretsIn(headers).map(([header, secret]) => [
      header,
      headerVariable(name, header, secret),
    ]);
    return defined({
      url,
      http_headers: unlessEmpty(textsIn(headers)),
      env_http_headers: unlessEmpty(Object.fromEntries(variables)),
    });
  }
  const secrets = secretsIn(env);
  return defined({
    ...programWith(
      server,
      secrets.filter(([key, secret]) => secret.env !== key),
    ),
    env: unlessEmpty(textsIn(env)),
    env_vars: unlessEmpty([...new Set(secrets.flatMap(([, secret]) => secret.env ?? []))]),
  });
}

/** A launch's hooks. The role comes from one, since `developer_instructions` stays as it was when a conversation resumes. */
function ownHooks(roleFile: string, gate: InstalledGate | undefined): Record<string, HookGroup[]> {
  const command = `cat ${shellWord(roleFile)}`;
  return {
    // Without the limit of 0, a long role is cut short.
    SessionStart: [{ hooks: [{ type: "command", command, timeout: 30, additionalContextLimit: 0 }] }],
    ...(gate && { PreToolUse: [codexGateHook(gate)] }),
  };
}

function cannotRead([name, agent]: Named): Loss[] {
  const key = agent.denyTools?.includes("Bash") ? "denyTools" : "tools";
  const reason = "without `Bash` it cannot read files either, since it reads through the shell";
  return lossIf(mayUse(agent, "Read") && !mayUse(agent, "Bash"), name, key, reason);
}

function sessionLosses(named: Named): Loss[] {
  const [name, agent] = named;
  const reason = "only the shell, web search, editing and the roster's MCP servers can be limited";
  return [
    ...lossIf(agent.tools !== undefined, name, "tools", reason),
    ...lossIf(agent.denyTools?.some((rule) => !codexDenies(agent, rule)) === true, name, "denyTools", reason),
    ...cannotRead(named),
  ];
}

/** Gives the instructions a line for each of theirs, so that a change to a role can be read in a diff. */
function unfold(text: string): string {
  return text.replace(/^developer_instructions = "([^\n]*)"$/m, (_, escaped: string) => {
    const lines = escaped.replace(/\\./g, (sequence) => (sequence === "\\n" ? "\n" : sequence));
    return `developer_instructions = """\n${lines}"""`;
  });
}

function toml(name: string, fields: Record<string, unknown>): string {
  try {
    return `# ${notice}\n${unfold(stringify(fields)).trimEnd()}\n`;
  } catch {
    return refuse(
      "harness",
      `\`native.codex\` of ${quote(name)} holds what TOML cannot, such as null in a list`,
    );
  }
}

function agentFile(named: Named): Wiring {
  const [name, agent] = named;
  const { model, losses } = modelFor("codex", named);
  const limits = codexLimits(agent);
  const ours = {
    name,
    description: agent.description,
    model,
    model_reasoning_effort: agent.effort,
    ...limits,
    developer_instructions: instructionsWithLimits(agent),
  };
  const native = withNative(
    "codex",
    named,
    ours,
    limits.sandbox_mode ? ["default_permissions", "permissions"] : [],
  );
  const reason = "a subagent keeps the sandbox and tools of its parent, less only the shell";
  return {
    wanted: [{ path: `.codex/agents/${name}.toml`, content: toml(name, native.fields) }],
    losses: [
      ...losses,
      ...native.losses,
      ...unexpressed(named, limitKeys)
        .filter(({ key }) => key !== "denyTools" || agent.denyTools?.some((rule) => rule !== "Bash"))
        .map((loss) => ({ ...loss, reason })),
      ...cannotRead(named),
    ],
  };
}

function team(roster: Roster, agents: readonly Named[], users: readonly Named[]): Wiring {
  const servers = serversOf(roster, users);
  return combine([
    ...agents.map(agentFile),
    {
      wanted: keys(configFile, "toml", ["mcp_servers"], byName(servers, mcpEntry)),
      losses: sharedServerLosses(roster, agents, servers),
    },
  ]);
}

/** Unless it is required, Codex begins without the tools of a server that is slow to start. */
function ownServer(unattended: readonly string[]): Record<string, unknown> {
  const tools = Object.fromEntries(unattended.map((tool) => [tool, { approval_mode: "approve" }]));
  return defined({ required: true, startup_timeout_sec: 60, tools: unlessEmpty(tools) });
}

/** `resume` is a subcommand, of Codex itself or of `exec`. */
function resuming(args: readonly string[]): string[] {
  const at = ["exec", "e"].includes(args[0] ?? "") ? 1 : 0;
  return [...args.slice(0, at), "resume", "--last", ...args.slice(at)];
}

export const adapter: Adapter = {
  id: "codex",
  title: "Codex",
  command: "codex",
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
  session: { api: "responses", keys: ["contextTokens"] },
  unattended: {
    headless: ["exec", "--skip-git-repo-check"],
    keyIn: /^session id: (\S+)\n-{8}$/m,
    resume: (key) => ["resume", key, "-"],
    rateLimit: /^ERROR: .*(\b429\b|usage limit)/m,
  },

  project: (roster, hooks) =>
    combine([
      team(roster, everyone(roster), everyone(roster)),
      { wanted: roster.spawnGate ? codexGateEntries() : [] },
      { wanted: hookEntries("codex", hooks, ".codex/hooks.json") },
    ]),

  // The role itself comes from `launch`, since every subagent would read it in AGENTS.md.
  account(roster, name, { workingDirectory }) {
    const self: Named = [name, agentNamed(roster, name)];
    const wanted = keys(
      configFile,
      "toml",
      ["projects", workingDirectory],
      { trust_level: "trusted" },
      "answer",
    );
    return combine([{ wanted, losses: sessionLosses(self) }, team(roster, colleagues(roster, name), [self])]);
  },

  managed: (_roster, { gate, hooks }) => ({
    wanted: [
      jsonFile("codex/hooks.json", {
        hooks: hookGroups("codex", hooks, gate && { PreToolUse: [codexGateHook(gate)] }),
      }),
    ],
    losses: [],
  }),

  launch(roster, name, { runFolder, args, resume, session, hooks, unattended = [] }) {
    const agent = agentNamed(roster, name);
    const self: Named = [name, agent];
    const { model, losses } = modelFor("codex", self);
    const gate = launchGate(roster, runFolder);
    const { features, ...limits } = codexLimits(agent);
    const withheld = withheldServers(roster, agent);
    const others = Object.entries(roster.mcpServers ?? {}).filter(([server]) => withheld.includes(server));
    const settings = defined({
      ...codexSession(session),
      model,
      model_reasoning_effort: agent.effort,
      ...limits,
      features: { ...(features as object), hooks: true, "multi_agent_v2.preserve_fork_prefix": false },
      mcp_servers: {
        ...byName(others, (server) => ({ ...mcpEntry(server), enabled: false })),
        ...byName(serversOf(roster, [self]), (server) => ({
          ...mcpEntry(server),
          ...codexServerLimits(agent, server[0]),
          ...(server[0] === grantServerName(name) && ownServer(unattended)),
        })),
      },
      hooks: trustedHooks(hookGroups("codex", hooks, ownHooks(`${runFolder}/PROMPT.md`, gate))),
    });
    // With `preserve_fork_prefix` off, a subagent that inherits the conversation does not get what is in these tags.
    const role = `<multi_agent_role>\nThis is your role. It replaces any earlier one of this form.\n\n${instructionsWithLimits(agent)}</multi_agent_role>\n`;
    return {
      args: [...overrides(settings), ...(resume ? resuming(args) : args)],
      env: {},
      files: [{ path: "PROMPT.md", content: role }, ...(gate?.files ?? [])],
      losses: [...losses, ...sessionLosses(self), ...nativeNotPassed("codex", self)],
    };
  },
};
