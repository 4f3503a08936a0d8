// Small builders for what adapters return.
import type { Entry, SettingsFormat } from "../../files/entries/entry.ts";
import { formatJson } from "../../files/json.ts";
import type { Output } from "../../files/plan.ts";
import { agentNamed } from "../../roster/lookup.ts";
import { sortedEntries } from "../../roster/text.ts";
import type { Agent, Roster } from "../../roster/types.ts";
import type { Wiring } from "../adapter.ts";

export type Named = readonly [name: string, agent: Agent];

export function combine(parts: readonly Partial<Wiring>[]): Wiring {
  return {
    wanted: parts.flatMap(({ wanted = [] }) => wanted),
    losses: parts.flatMap(({ losses = [] }) => losses),
  };
}

export function everyone({ agents }: Roster): Named[] {
  return sortedEntries(agents);
}

/** The agents that an agent's conversations can reach: its delegates, theirs, and so on. */
export function colleagues(roster: Roster, name: string): Named[] {
  const reached = new Map<string, Agent>();
  const queue = [agentNamed(roster, name)];
  for (const { delegation } of queue) {
    for (const target of Object.values(delegation)) {
      if (reached.has(target) || !Object.hasOwn(roster.agents, target)) continue;
      const agent = agentNamed(roster, target);
      reached.set(target, agent);
      queue.push(agent);
    }
  }
  return sortedEntries(Object.fromEntries(reached));
}

/** Without the keys whose value is undefined. */
export function defined(values: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined));
}

export function unlessEmpty<T extends object>(value: T): T | undefined {
  return Object.keys(value).length > 0 ? value : undefined;
}

export function jsonFile(path: string, value: unknown): Output {
  return { path, content: formatJson(value) };
}

/** An entry for each key of `values` that is defined, below `at`. */
export function keys(
  path: string,
  format: SettingsFormat,
  at: readonly string[],
  values: Record<string, unknown>,
  kind: "key" | "answer" = "key",
): Entry[] {
  return Object.entries(defined(values)).map(([key, value]) => ({
    kind,
    path,
    format,
    at: [...at, key],
    value,
  }));
}

export function items(
  path: string,
  format: "json" | "yaml",
  at: readonly string[],
  values: readonly unknown[],
): Entry[] {
  return values.map((value) => ({ kind: "item", path, format, at, value }));
}

/** `--name value` when there is a value. */
export function flag(name: string, value: string | undefined): string[] {
  return value === undefined ? [] : [name, value];
}
