// Rules 1, 2, 3, 6 and 7. Twin of modules/lib/rules/sections.nix.
import { error, type Problem } from "../finding.ts";
import { isBlank, quote, sortedEntries } from "../text.ts";
import type { DraftAgent, DraftRoster } from "../types.ts";

const sectionNames = ["role", "principles", "delegation", "context", "constraints"] as const;

function present(name: string, agent: DraftAgent): Problem[] {
  return sectionNames
    .filter((section) => agent[section] === undefined)
    .map((section) =>
      error("sections", name, [section], `${quote(name)} has no ${quote(section)} section; add it`),
    );
}

function role(name: string, agent: DraftAgent): Problem[] {
  if (agent.role === undefined || !isBlank(agent.role)) return [];
  return [error("role", name, ["role"], `${quote(name)} has a blank role; say what the agent is for`)];
}

function list(section: "principles" | "constraints", name: string, agent: DraftAgent): Problem[] {
  const items = agent[section];
  if (items === undefined) return [];
  if (items.length === 0) {
    return [error(section, name, [section], `${quote(name)} has no ${section}; add at least one`)];
  }
  const message = `${quote(name)} has a blank entry in its ${section}; fill it in or remove it`;
  return items.flatMap((item, at) => (isBlank(item) ? [error(section, name, [section, at], message)] : []));
}

function workingDirectory(name: string, { context }: DraftAgent): Problem[] {
  if (context === undefined || !isBlank(context.workingDirectory ?? "")) return [];
  const message = `${quote(name)} has no working directory; set \`context.workingDirectory\`, for example to \`~/Claude\``;
  return [error("working-directory", name, ["context", "workingDirectory"], message)];
}

export function sections(roster: DraftRoster): Problem[] {
  return sortedEntries(roster.agents).flatMap(([name, agent]) => [
    ...present(name, agent),
    ...role(name, agent),
    ...list("principles", name, agent),
    ...workingDirectory(name, agent),
    ...list("constraints", name, agent),
  ]);
}
