// Twin of modules/lib/rules/tier.nix.
import { fieldError, type Problem } from "../finding.ts";
import { sortedEntries } from "../text.ts";
import type { DraftRoster } from "../types.ts";

const fault = "cannot be set beside `model`, even one from `defaults`; keep one of them";

export function tier(roster: DraftRoster): Problem[] {
  return sortedEntries(roster.agents).flatMap(([name, agent]) =>
    fieldError(
      "tier",
      name,
      ["tier"],
      agent.tier !== undefined && agent.model !== undefined ? fault : undefined,
    ),
  );
}
