// The mediation law. Twin of modules/lib/rules/mediation.nix.
// Only the hop at fault is reported: those who escalate through it are right once it is mended.
import { error, type Problem } from "../finding.ts";
import { members } from "../team.ts";
import { quote, sortedEntries } from "../text.ts";
import type { DraftRoster } from "../types.ts";
import { loops } from "./loops.ts";

const path = ["delegation", "escalation"];

function hopFault(roster: DraftRoster, name: string, target: string): string | undefined {
  const mediator = quote(roster.mediator);
  if (target === roster.mediator) return undefined;
  if (name === roster.mediator) {
    return `${mediator} is the mediator, so it must escalate to itself, not to ${quote(target)}`;
  }
  if (!Object.hasOwn(roster.agents, target)) {
    return `${quote(name)} escalates to ${quote(target)}, a human who is not the mediator; escalate to ${mediator} or to an agent`;
  }
  if (roster.mediation !== "direct") return undefined;
  return `${quote(name)} escalates to ${quote(target)}, but mediation is direct; escalate to ${mediator}`;
}

export function mediation(roster: DraftRoster): Problem[] {
  const team = new Set(members(roster));
  const problems: Problem[] = [];
  const next = new Map<string, string>();
  for (const [name, agent] of sortedEntries(roster.agents)) {
    const target = agent.delegation?.escalation;
    if (target === undefined || !team.has(target)) continue;
    const fault = hopFault(roster, name, target);
    if (fault !== undefined) problems.push(error("mediation", name, path, fault));
    if (name !== roster.mediator) next.set(name, target);
  }
  const circular = loops(next).map((loop) => {
    const route = [...loop, loop[0]].join(" -> ");
    const message = `escalation goes round in a loop (${route}) and never reaches ${quote(roster.mediator)}; point one of these agents out of it`;
    return error("mediation", loop[0], path, message);
  });
  return [...problems, ...circular];
}
