// What the roster asks for of one agent's sessions. Pure.
import { hash } from "node:crypto";
import type { Settings } from "../../roster/schema/settings.ts";
import { isMap } from "../../roster/schema/walk.ts";
import { sortedEntries } from "../../roster/text.ts";
import type { Agent, Roster } from "../../roster/types.ts";
import type { Wanted } from "./situation.ts";

/** Only what `roster launch` reads, so a new pool size or SSH key restarts nothing. */
function fingerprint(roster: Roster, settings: Settings, agent: Agent): string {
  const { pool, sshKeys, logins, account, host, shell, git, limits, groups, description, ...launched } =
    agent;
  const servers = (agent.mcp ?? []).map((name) => roster.mcpServers?.[name]);
  const { provider, providers, session, sessionProvider, sessionScript } = settings;
  const inputs = [
    launched,
    servers,
    roster.spawnGate,
    provider,
    providers,
    session,
    sessionScript ?? sessionProvider,
  ];
  const text = JSON.stringify(inputs, (_, value) =>
    isMap(value) ? Object.fromEntries(sortedEntries(value)) : value,
  );
  return hash("sha256", text).slice(0, 16);
}

export function wantedOf(roster: Roster, settings: Settings, name: string): Wanted | undefined {
  const agent = Object.hasOwn(roster.agents, name) ? roster.agents[name] : undefined;
  if (agent?.harness === undefined) return undefined;
  const min = agent.pool === undefined ? 1 : (agent.pool.min ?? 0);
  return { min, max: agent.pool?.max ?? Math.max(1, min), fingerprint: fingerprint(roster, settings, agent) };
}
