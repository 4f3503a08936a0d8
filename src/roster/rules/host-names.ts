// Names of hosts, groups and packages. Twin of modules/lib/rules/host-names.nix.
import { fieldError, type Problem } from "../finding.ts";
import { sortedEntries } from "../text.ts";
import type { DraftRoster } from "../types.ts";

function hostFault(host: string | undefined): string | undefined {
  if (host === undefined || /^[A-Za-z0-9][A-Za-z0-9._-]{0,252}$/.test(host)) return undefined;
  return 'is not a host\'s name; use letters, digits, ".", "_" and "-", starting with a letter or digit';
}

function groupFault(group: string): string | undefined {
  if (/^[A-Za-z_][A-Za-z0-9._-]{0,30}$/.test(group)) return undefined;
  return 'is not a group\'s name; use at most 31 letters, digits, ".", "_" and "-", starting with a letter or "_"';
}

function packageFault(name: string): string | undefined {
  if (name.length <= 255 && /^[A-Za-z0-9_][A-Za-z0-9_+-]*(\.[A-Za-z0-9_][A-Za-z0-9_+-]*)*$/.test(name))
    return undefined;
  return "is not a name in nixpkgs; write it like `ripgrep` or `python3Packages.requests`";
}

export function hostNames(roster: DraftRoster): Problem[] {
  return sortedEntries(roster.agents).flatMap(([name, { host, groups = [], packages = [] }]) => [
    ...fieldError("host", name, ["host"], hostFault(host)),
    ...groups.flatMap((group, at) => fieldError("groups", name, ["groups", at], groupFault(group))),
    ...packages.flatMap((item, at) => fieldError("packages", name, ["packages", at], packageFault(item))),
  ]);
}
