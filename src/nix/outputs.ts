import type { Output } from "../files/plan.ts";
import type { DraftRoster } from "../roster/types.ts";
import { renderOptions } from "./options.ts";
import { renderRoster } from "./roster.ts";

export const rosterModulePath = "modules/generated/roster.nix";

export function nixOutputs(
  roster: DraftRoster,
  hasHandlers = false,
  workflows: readonly string[] = [],
): Output[] {
  return [
    { path: "modules/generated/options.nix", content: renderOptions() },
    { path: rosterModulePath, content: renderRoster(roster, hasHandlers, workflows) },
  ];
}
