// Twin of modules/lib/check.nix: the same rules, in the same order, with the same words.
import type { Problem } from "../finding.ts";
import type { DraftRoster } from "../types.ts";
import { accounts } from "./accounts.ts";
import { controlCharacters } from "./characters.ts";
import { delegation } from "./delegation.ts";
import { mediation } from "./mediation.ts";
import { names } from "./names.ts";
import { sections } from "./sections.ts";

const rules = [names, sections, delegation, mediation, accounts, controlCharacters];

export function checkRules(roster: DraftRoster): Problem[] {
  return rules.flatMap((rule) => rule(roster));
}
