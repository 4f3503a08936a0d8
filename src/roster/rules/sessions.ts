// Twin of modules/lib/rules/sessions.nix.
import { fieldError, type Problem } from "../finding.ts";
import { isBlank, quote, sortedEntries } from "../text.ts";
import type { DraftAgent, DraftRoster } from "../types.ts";

function commandFault({ command, harness }: DraftAgent): string | undefined {
  if (command === undefined) return undefined;
  if (harness !== "generic")
    return 'needs `harness: "generic"`, since every other harness has a command of its own';
  return isBlank(command[0] ?? "") ? "names no program" : undefined;
}

function poolFault(name: string, { pool }: DraftAgent, names: readonly string[]): string | undefined {
  const { min = 0, max = Math.max(1, min) } = pool ?? {};
  if (min > max) return "has a `min` above its `max`";
  for (let slot = 2; slot <= max; slot++) {
    const member = `${name}-${slot}`;
    if (names.includes(member))
      return `would have a session named ${quote(member)}, which is an agent; rename one`;
  }
  return undefined;
}

export function sessions({ agents }: DraftRoster): Problem[] {
  const names = Object.keys(agents);
  return sortedEntries(agents).flatMap(([name, agent]) => [
    ...fieldError("command", name, ["command"], commandFault(agent)),
    ...fieldError("pool", name, ["pool"], poolFault(name, agent, names)),
  ]);
}
