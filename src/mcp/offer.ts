// What one run of `roster mcp` serves, and to whom.
import { existsSync } from "node:fs";
import { userInfo } from "node:os";
import { loadAnywhere, loadCommitted, type ProjectOptions } from "../config/load.ts";
import { grantable } from "../extensions/grants.ts";
import { refuse } from "../roster/finding.ts";
import { agentNamed } from "../roster/lookup.ts";
import { accountName } from "../roster/team.ts";
import { memberName, quote } from "../roster/text.ts";
import type { Roster } from "../roster/types.ts";
import { ownSender, ownSocket } from "../runtime/protocol/places.ts";
import { supervisor } from "./authority/check.ts";
import type { Offer } from "./server.ts";
import type { Tool } from "./tool.ts";
import { definedTools } from "./tools/defined.ts";
import { toolsFor } from "./tools/index.ts";
import { settingsTools } from "./tools/settings.ts";

export interface OfferOptions extends ProjectOptions {
  /** Serve this agent's grants and its team's tools, and nothing else. */
  as?: string;
}

function unixUser(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    return undefined;
  }
}

/** Null for the operator, who may act as any agent. An agent acts only as itself. */
export function callerOf(roster: Roster | undefined, { as: mention, deployed }: OfferOptions): string | null {
  // Elsewhere an account with an agent's name may be a person's.
  const user = deployed ? unixUser() : undefined;
  const owner = Object.entries(roster?.agents ?? {}).find(([name, it]) => accountName(name, it) === user);
  const actual = owner?.[0] ?? (process.env.ROSTER_AGENT || null);
  if (mention === undefined) return actual;
  agentNamed(roster ?? refuse("load", "--as needs a project, and there is none here"), mention);
  const name = memberName(mention);
  if (actual === null || actual === name) return name;
  return refuse("grants", `this is a session of ${quote(actual)}, which cannot act as ${quote(name)}`);
}

/** A session is told its socket, and keeps its tools while the controller restarts. Elsewhere the team must be running. */
async function teamToolsOf(agent: string, root: string): Promise<Tool[]> {
  const socket = ownSocket(root);
  if (!process.env.ROSTER_SOCKET && !existsSync(socket)) return [];
  return (await import("./tools/team.ts")).teamTools(socket, ownSender(agent));
}

export async function offerFor(options: OfferOptions): Promise<Offer> {
  // On a host, an account's own config has no say.
  const loaded = await (options.deployed ? loadCommitted : loadAnywhere)(options);
  const { registry } = loaded;
  const { roster, project } = "roster" in loaded ? loaded : { roster: undefined, project: undefined };
  const agent = callerOf(roster, options);

  const builtIn = [...(await toolsFor(options)), ...settingsTools(options)];
  const defined = definedTools(registry, agent);
  const clash = defined.find((tool) => builtIn.some(({ name }) => name === tool.name));
  if (clash) refuse("tool", `the tool ${quote(clash.name)} has the name of a built-in one; rename it`);

  const known = grantable(registry);
  const grants = agent === null ? [] : (roster?.agents[agent]?.grants ?? []);
  const granted = new Set(grants.flatMap((name) => known.get(name) ?? []));
  const tools = [
    ...(options.as === undefined ? builtIn : []),
    ...(options.as && agent && project ? await teamToolsOf(agent, project.root) : []),
    ...defined.filter(({ name }) => agent === null || granted.has(name)),
  ];
  const withheld = [...builtIn, ...defined].filter((it) => !tools.includes(it)).map(({ name }) => name);
  return { tools, supervise: supervisor({ project: project?.root ?? null, agent, registry, withheld }) };
}
