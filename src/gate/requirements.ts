// The contents of agent-spawn-requirements.json.
import { compareBytes, sortedEntries } from "../roster/text.ts";
import type { Agent, Roster } from "../roster/types.ts";

interface SpawnType {
  description: string;
  required_patterns: string[];
  produces: string[];
  isolation: boolean;
}

interface AgentType extends SpawnType {
  delegates_to: string[];
  /** What a spawn may not override. */
  model?: string;
  effort?: string;
}

export interface Requirements {
  version: 1;
  types: Record<string, SpawnType>;
  agents: Record<string, AgentType>;
}

/** The roster agents that an agent may spawn: those that it delegates to, in byte order. */
export function spawnTargets({ agents }: Roster, name: string): string[] {
  const delegates = new Set(Object.values(agents[name]?.delegation ?? {}));
  return [...delegates].filter((delegate) => Object.hasOwn(agents, delegate)).sort(compareBytes);
}

function spawnType(description: string | undefined, demands: Agent["spawn"] = {}): SpawnType {
  return {
    description: description ?? "",
    required_patterns: demands.requiredPatterns ?? [],
    produces: demands.produces ?? [],
    isolation: demands.isolation ?? false,
  };
}

export function requirements(roster: Roster): Requirements {
  const types = sortedEntries(roster.spawnGate?.types ?? {}).map(([name, type]) => [
    name,
    spawnType(type.description, type),
  ]);
  const agents = sortedEntries(roster.agents).map(([name, { description, spawn, model, effort }]) => [
    name,
    {
      ...spawnType(description, spawn),
      delegates_to: spawnTargets(roster, name),
      ...(model ? { model } : {}),
      ...(effort ? { effort } : {}),
    },
  ]);
  return { version: 1, types: Object.fromEntries(types), agents: Object.fromEntries(agents) };
}
