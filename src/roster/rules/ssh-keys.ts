// Who may log in. Twin of modules/lib/rules/ssh-keys.nix.
import { fieldError, type Problem } from "../finding.ts";
import { suggester } from "../suggest.ts";
import { quote, sortedEntries } from "../text.ts";
import type { DraftRoster } from "../types.ts";
import { publicKeyFault } from "./public-key.ts";

export function sshKeys({ agents, humans }: DraftRoster): Problem[] {
  const keys = (agent: string | null, path: readonly string[], list: readonly string[] = []): Problem[] =>
    list.flatMap((key, at) => fieldError("ssh-key", agent, [...path, "sshKeys", at], publicKeyFault(key)));

  const suggest = suggester(sortedEntries(humans).map(([name]) => name));
  const loginFault = (human: string): string | undefined => {
    if (!Object.hasOwn(humans, human))
      return `is ${quote(human)}, who is not in \`humans\`; ${suggest(human)}`;
    if (humans[human]?.sshKeys?.length) return undefined;
    return `is ${quote(human)}, who has no keys; add \`sshKeys\` to that entry of \`humans\``;
  };

  return [
    ...sortedEntries(humans).flatMap(([name, human]) => keys(null, ["humans", name], human.sshKeys)),
    ...sortedEntries(agents).flatMap(([name, agent]) => [
      ...keys(name, [], agent.sshKeys),
      ...(agent.logins ?? []).flatMap((human, at) =>
        fieldError("logins", name, ["logins", at], loginFault(human)),
      ),
    ]),
  ];
}
