// Which old agent each new one continues.
import { accountName } from "../roster/team.ts";
import { sortedEntries } from "../roster/text.ts";
import type { DraftRoster } from "../roster/types.ts";

export interface Rename {
  from: string;
  to: string;
  account: string;
}

export interface Membership {
  agents: { added: string[]; removed: string[]; renamed: Rename[] };
  accounts: { added: string[]; removed: string[] };
}

export function accountOwners({ agents }: DraftRoster): Map<string, string> {
  return new Map(
    sortedEntries(agents).flatMap(([name, agent]) => {
      const account = accountName(name, agent);
      return account === null ? [] : [[account, name] as const];
    }),
  );
}

/** An agent that leaves while another arrives with its account has been renamed. */
export function membership(before: DraftRoster, after: DraftRoster): Membership {
  const [oldOwners, newOwners] = [accountOwners(before), accountOwners(after)];
  const renamed = [...newOwners].flatMap(([account, to]) => {
    const from = oldOwners.get(account);
    const isRename =
      from !== undefined && !Object.hasOwn(after.agents, from) && !Object.hasOwn(before.agents, to);
    return isRename ? [{ from, to, account }] : [];
  });
  const involved = new Set(renamed.flatMap(({ from, to }) => [from, to]));
  const onlyIn = (one: DraftRoster, other: DraftRoster): string[] =>
    sortedEntries(one.agents)
      .map(([name]) => name)
      .filter((name) => !Object.hasOwn(other.agents, name) && !involved.has(name));
  return {
    agents: { added: onlyIn(after, before), removed: onlyIn(before, after), renamed },
    accounts: {
      added: [...newOwners.keys()].filter((account) => !oldOwners.has(account)),
      removed: [...oldOwners.keys()].filter((account) => !newOwners.has(account)),
    },
  };
}
