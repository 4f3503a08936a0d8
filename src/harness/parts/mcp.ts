// Which MCP servers an agent has, and how their secrets reach them without being written down.
import { shellWord } from "../../files/shell.ts";
import type { SecretReference } from "../../roster/schema/secret.ts";
import { sortedEntries } from "../../roster/text.ts";
import type { Agent, Roster } from "../../roster/types.ts";
import type { Loss } from "../adapter.ts";
import { lossIf } from "../losses.ts";
import { mayUseServer } from "../tools/vocabulary.ts";
import type { Named } from "./wiring.ts";

export type Server = NonNullable<Roster["mcpServers"]>[string];
export type NamedServer = readonly [name: string, server: Server];

/** The servers that an agent lists, less those of which it may use no tool. */
function serverNames(agent: Agent): string[] {
  return (agent.mcp ?? []).filter((server) => mayUseServer(agent, server));
}

/** The servers of any of these agents. Every adapter gets its servers here. */
export function serversOf({ mcpServers = {} }: Roster, agents: readonly Named[]): NamedServer[] {
  const used = new Set(agents.flatMap(([, agent]) => serverNames(agent)));
  return sortedEntries(mcpServers).filter(([name]) => used.has(name));
}

/** The roster's servers that are not this agent's. */
export function withheldServers({ mcpServers = {} }: Roster, agent: Agent): string[] {
  const own = serverNames(agent);
  return Object.keys(mcpServers)
    .filter((name) => !own.includes(name))
    .sort();
}

/** For a harness that gives each of these agents all of the servers. */
export function sharedServerLosses(
  roster: Roster,
  agents: readonly Named[],
  servers: readonly NamedServer[],
): Loss[] {
  const shared = new Set(servers.map(([name]) => name));
  return agents.flatMap(([name, agent]) => {
    const hasOthers = withheldServers(roster, agent).some((server) => shared.has(server));
    return lossIf(hasOthers, name, "mcp", "servers are shared, so it also has those of other agents");
  });
}

/** The variable that carries a header's secret. For one in a file, `roster launch` sets it. */
export function headerVariable(server: string, header: string, { env }: SecretReference): string {
  // Spelling out the other characters keeps `a-b` and `a_b` apart.
  const spelt = `${server}.${header}`.replace(/[^A-Za-z0-9]/g, (it) => `_${it.charCodeAt(0).toString(16)}`);
  return env ?? `ROSTER_MCP_${spelt}`;
}

export function secretsIn(values: Server["env"] = {}): [string, SecretReference][] {
  return Object.entries(values).flatMap(([key, value]) => (typeof value === "string" ? [] : [[key, value]]));
}

export function textsIn(values: Server["env"] = {}): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).flatMap(([key, value]) => (typeof value === "string" ? [[key, value]] : [])),
  );
}

export interface Program {
  command: string;
  args: string[];
}

/** The server's program, behind a shell that sets these secrets first, and fails when one is missing. */
export function programWith(
  { command = "", args = [] }: Server,
  secrets: [string, SecretReference][],
): Program {
  if (secrets.length === 0) return { command, args };
  // The values are read before any is set, so that one secret may have the name of another's source.
  const reads = secrets.map(([, { file, env }], at) =>
    file === undefined ? `s${at}=$(printenv ${env})` : `s${at}=$(cat ${shellWord(file)})`,
  );
  const exports = secrets.map(([key], at) => `${key}="$s${at}"`).join(" ");
  const script = [...reads, `export ${exports}`, 'exec "$@"'].join(" && ");
  return { command: "/bin/sh", args: ["-c", script, "sh", command, ...args] };
}

/** How a harness's config says "the value of this variable". */
export type Spell = (variable: string) => unknown;

export const dollarBraces = (variable: string): string => `\${${variable}}`;

/** A local server, for a harness that expands variables. It reads no file, so a shell does. */
export function localServer(server: Server, spell: Spell): Program & { env: Record<string, unknown> } {
  const secrets = secretsIn(server.env);
  const spelt = secrets.flatMap(([key, { env }]) => (env === undefined ? [] : [[key, spell(env)]]));
  const inFiles = secrets.filter(([, { file }]) => file !== undefined);
  return { ...programWith(server, inFiles), env: { ...textsIn(server.env), ...Object.fromEntries(spelt) } };
}

export function remoteServer(
  [name, { url = "", headers }]: NamedServer,
  spell: Spell,
): { url: string; headers: Record<string, unknown> } {
  const spelt = secretsIn(headers).map(([key, secret]) => [key, spell(headerVariable(name, key, secret))]);
  return { url, headers: { ...textsIn(headers), ...Object.fromEntries(spelt) } };
}

/** `{ command, args, env }` or `{ url, headers }`, which most harnesses take. */
export function commonEntry(named: NamedServer, spell: Spell): object {
  return named[1].url === undefined ? localServer(named[1], spell) : remoteServer(named, spell);
}

export function byName(
  servers: readonly NamedServer[],
  entry: (server: NamedServer) => unknown,
): Record<string, unknown> {
  return Object.fromEntries(servers.map((server) => [server[0], entry(server)]));
}

/** For a harness with no known way to name a secret. A shell reads those of a local server; a header has no such way. */
export function withoutExpansion(
  roster: Roster,
  agents: readonly Named[],
  remote: (url: string, headers: Record<string, string>) => object | undefined,
): { entries: Record<string, object>; losses: Loss[] } {
  const entry = ({ url, headers, ...local }: Server): object | undefined => {
    if (url === undefined) return { ...programWith(local, secretsIn(local.env)), env: textsIn(local.env) };
    return secretsIn(headers).length === 0 ? remote(url, textsIn(headers)) : undefined;
  };
  const entries: Record<string, object> = {};
  for (const [name, server] of serversOf(roster, agents)) {
    const written = entry(server);
    if (written !== undefined) entries[name] = written;
  }
  const losses = agents.flatMap(([name, agent]) => {
    const lacksOne = serverNames(agent).some((server) => !Object.hasOwn(entries, server));
    return lossIf(lacksOne, name, "mcp", "a server whose headers cannot be given is left out");
  });
  return { entries, losses };
}
