// Rules 4 and 5. Twin of modules/lib/rules/delegation.nix.
import { error, type Problem } from "../finding.ts";
import { suggester } from "../suggest.ts";
import { members } from "../team.ts";
import { isOneLine, quote, sortedEntries } from "../text.ts";
import type { DraftRoster } from "../types.ts";

export function delegation(roster: DraftRoster): Problem[] {
  const team = new Set(members(roster));
  const suggest = suggester([...team]);

  const entry = (name: string, key: string, target: string): Problem[] => {
    const path = ["delegation", key];
    if (!isOneLine(key)) {
      return [
        error("delegation", name, path, `${quote(name)} has a delegation key that is not one line of text`),
      ];
    }
    if (team.has(target)) return [];
    const stranger = `${quote(target)}, who is not an agent, a listed human or the mediator; ${suggest(target)}`;
    return key === "escalation"
      ? [error("escalation", name, path, `${quote(name)} escalates to ${stranger}`)]
      : [error("delegation", name, path, `${quote(name)} delegates ${quote(key)} to ${stranger}`)];
  };

  return sortedEntries(roster.agents).flatMap(([name, agent]) => {
    if (agent.delegation === undefined) return [];
    const problems = sortedEntries(agent.delegation).flatMap(([key, target]) => entry(name, key, target));
    if (agent.delegation.escalation !== undefined) return problems;
    const message = `${quote(name)} has nobody to escalate to; add an \`escalation\` key to its delegation, for example to ${quote(roster.mediator)}`;
    return [...problems, error("escalation", name, ["delegation", "escalation"], message)];
  });
}
