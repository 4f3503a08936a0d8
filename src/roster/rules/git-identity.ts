// Twin of modules/lib/rules/git-identity.nix.
import { fieldError, type Problem } from "../finding.ts";
import { hasAnyControl, isBlank, sortedEntries } from "../text.ts";
import type { DraftRoster } from "../types.ts";
import { knownHostFault } from "./public-key.ts";

/** Git would drop these characters from a commit's author without a word. */
function identityFault(text: string | undefined): string | undefined {
  if (text === undefined) return undefined;
  if (isBlank(text)) return "is blank; fill it in or remove it";
  if (!hasAnyControl(text) && !/[<>]/.test(text)) return undefined;
  return 'contains "<", ">", a line break or another control character, which a commit cannot carry';
}

export function gitIdentity(roster: DraftRoster): Problem[] {
  return sortedEntries(roster.agents).flatMap(([name, { git = {} }]) => [
    ...fieldError("git", name, ["git", "name"], identityFault(git.name)),
    ...fieldError("git", name, ["git", "email"], identityFault(git.email)),
    ...(git.knownHosts ?? []).flatMap((line, at) =>
      fieldError("git", name, ["git", "knownHosts", at], knownHostFault(line)),
    ),
  ]);
}
