// Twin of modules/lib/rules/limits.nix.
import { fieldError, type Problem } from "../finding.ts";
import { accountName, accountUid } from "../team.ts";
import { sortedEntries } from "../text.ts";
import type { DraftAgent, DraftRoster } from "../types.ts";

const memorySyntax = /^([1-9][0-9]{0,5}(\.[0-9]{1,3})?[KMGT]|[1-9][0-9]{0,14}|([1-9][0-9]?|100)%|infinity)$/;
const cpuSyntax = /^[1-9][0-9]{0,5}%$/;

function inAgent(name: string, agent: DraftAgent): Problem[] {
  const { memory, cpu, tasks } = agent.limits ?? {};
  const unless = (isFine: boolean, path: readonly string[], fault: string): Problem[] =>
    isFine ? [] : fieldError("limits", name, ["limits", ...path], fault);
  return [
    ...unless(
      memory === undefined || memorySyntax.test(memory),
      ["memory"],
      "is not an amount of memory; write it like `4G`, `512M` or `25%`",
    ),
    ...unless(
      cpu === undefined || cpuSyntax.test(cpu),
      ["cpu"],
      "is not a share of CPU time; write it like `50%`, or `200%` for two cores",
    ),
    ...unless(
      (memory ?? cpu ?? tasks) === undefined ||
        accountName(name, agent) === null ||
        accountUid(agent) !== null,
      [],
      "needs `account.uid`, because systemd names the slice of an account's logins after its uid; set one",
    ),
  ];
}

export function limits(roster: DraftRoster): Problem[] {
  return sortedEntries(roster.agents).flatMap(([name, agent]) => inAgent(name, agent));
}
