// Twin of modules/lib/rules/names.nix.
import { error, type Problem } from "../finding.ts";
import { isOneLine, quote, sortedEntries } from "../text.ts";
import type { DraftRoster } from "../types.ts";

export function isAgentName(name: string): boolean {
  return /^[a-z0-9][a-z0-9._-]{0,63}$/.test(name);
}

export function names({ agents, humans, mediator }: DraftRoster): Problem[] {
  const problems: Problem[] = [];
  if (!isOneLine(mediator)) {
    problems.push(error("name", null, ["mediator"], "the mediator needs a name, on one line"));
  }
  for (const [name] of sortedEntries(humans)) {
    if (!isOneLine(name)) {
      problems.push(error("name", null, ["humans", name], "each human needs a name, on one line"));
    }
    if (Object.hasOwn(agents, name)) {
      const message = `${quote(name)} is both an agent and a human; rename one of them`;
      problems.push(error("name", null, ["humans", name], message));
    }
  }
  for (const [name] of sortedEntries(agents)) {
    if (isAgentName(name)) continue;
    const message = `${quote(name)} is not a valid agent name; use at most 64 of a-z, 0-9, ".", "_" and "-", starting with a letter or digit`;
    problems.push(error("name", name, [], message));
  }
  return problems;
}
