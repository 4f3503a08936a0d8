// An agent's `grants` reach a harness as one more MCP server. A call does not say which subagent made it, so each
// agent has a server of its own, which the adapters withhold from the others as they do any server.

import { hashOf } from "../../files/manifest.ts";
import { largeMap } from "../../roster/text.ts";
import type { Agent, Roster } from "../../roster/types.ts";
import type { Server } from "./mcp.ts";

/** The command `roster` for this project, as a harness starts it. */
export type OwnCommand = Pick<Server, "env"> & { command: string; args: string[] };

/** Another name gets a digest, since harnesses take few characters and confuse "-" with "_". */
export function grantServerName(agent: string): string {
  if (/^[a-z0-9]{1,16}$/.test(agent)) return `roster-${agent}`;
  return `roster-${agent.replace(/[^a-z0-9]/g, "").slice(0, 9)}-${hashOf(agent).slice(-6)}`;
}

/** An agent that is launched into a running team, and the variables that say so. */
export interface Membership {
  agent: string;
  env: Record<string, string>;
}

/** The same server carries the team's tools, so a member has one even with no grant. */
export function withGrantServers(
  roster: Roster,
  own: OwnCommand = { command: "roster", args: [] },
  member?: Membership,
): Roster {
  const [agents, mcpServers] = [largeMap(Object.entries(roster.agents)), { ...roster.mcpServers }];
  const granted = Object.entries(agents).filter(
    ([name, { grants = [] }]: [string, Agent]) => grants.length > 0 || name === member?.agent,
  );
  for (const [name, agent] of granted) {
    const server = grantServerName(name);
    // Written out, since some harnesses give a server only the variables that it names.
    const env = name === member?.agent && { env: { ...own.env, ...member.env } };
    mcpServers[server] = { ...own, ...env, args: [...own.args, "mcp", `--as=${name}`] };
    const tools = agent.tools && [...agent.tools, `mcp__${server}`];
    agents[name] = { ...agent, mcp: [...(agent.mcp ?? []), server], ...(tools && { tools }) };
  }
  return granted.length === 0 ? roster : { ...roster, agents, mcpServers };
}
