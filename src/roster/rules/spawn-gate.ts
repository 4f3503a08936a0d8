// No twin in Nix: only the command line writes the gate, on a host too.
import { error, type Path, type Problem } from "../finding.ts";
import { isOneLine, quote, sortedEntries } from "../text.ts";
import type { DraftAgent, DraftRoster } from "../types.ts";
import { patternFault } from "./patterns.ts";

/** Claude Code finds these by their exact name, so they never stand for an agent. */
const builtInTypes = ["general-purpose", "Explore", "Plan"];

/** Claude Code falls back to an agent whose name differs only in case and separators. */
function loosely(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, "");
}

function patterns(name: string, agent: string | null, at: Path, demands: DraftAgent["spawn"]): Problem[] {
  return (demands?.requiredPatterns ?? []).flatMap((pattern, index) => {
    const fault = patternFault(pattern);
    if (fault === undefined) return [];
    const message = `the pattern ${quote(pattern)} of ${quote(name)} cannot be used: ${fault}`;
    return [error("pattern", agent, [...at, "requiredPatterns", index], message)];
  });
}

function nameFault(type: string, { agents }: DraftRoster): string | undefined {
  if (!isOneLine(type)) return "is not one line of text";
  if (Object.hasOwn(agents, type) || builtInTypes.includes(type)) return undefined;
  const agent = Object.keys(agents).find((name) => loosely(name) === loosely(type));
  return agent && `would start ${quote(agent)} without its checks; spell it as the agent, or rename it`;
}

export function spawnGate(roster: DraftRoster): Problem[] {
  const ofTypes = sortedEntries(roster.spawnGate?.types ?? {}).flatMap(([name, type]) => {
    const at = ["spawnGate", "types", name];
    const fault = nameFault(name, roster);
    const misnamed = fault ? [error("spawn-type", null, at, `the type ${quote(name)} ${fault}`)] : [];
    return [...misnamed, ...patterns(name, null, at, type)];
  });
  const ofAgents = sortedEntries(roster.agents).flatMap(([name, { spawn }]) =>
    patterns(name, name, ["spawn"], spawn),
  );
  return [...ofTypes, ...ofAgents];
}
