// Twin of modules/lib/rules/accounts.nix.
import reserved from "../../../modules/lib/rules/reserved-accounts.json" with { type: "json" };
import { error, type Problem } from "../finding.ts";
import { accountName, accountUid } from "../team.ts";
import { quote, sortedEntries } from "../text.ts";
import type { DraftRoster } from "../types.ts";

const portable = /^[a-z_][a-z0-9._-]*$/;
const reservedPattern = new RegExp(`^(${reserved.pattern})$`);

function nameFault(account: string, owner: string, name: string): string | undefined {
  if (Buffer.byteLength(account) > 31) return "is over 31 characters";
  if (!portable.test(account)) {
    return 'is not portable (use a-z, 0-9, ".", "_" and "-", starting with a letter or "_")';
  }
  // The private group takes the same name, so a system group's name is as bad as a system user's.
  if (reserved.names.includes(account) || reservedPattern.test(account)) return "belongs to the system";
  return owner === name ? undefined : `is taken by ${quote(owner)}`;
}

function uidFault(uid: number, owner: string, name: string): string | undefined {
  const range = reserved.uids.find(({ from, to }) => from <= uid && uid <= to);
  if (range !== undefined) return `is in ${range.from} to ${range.to}, which is kept for ${range.by}`;
  return owner === name ? undefined : `is taken by ${quote(owner)}`;
}

export function accounts(roster: DraftRoster): Problem[] {
  const owners = new Map<string | number, string>();
  const firstOwner = (claim: string | number, name: string): string => {
    const owner = owners.get(claim) ?? name;
    owners.set(claim, owner);
    return owner;
  };

  const problems: Problem[] = [];
  for (const [name, agent] of sortedEntries(roster.agents)) {
    const account = accountName(name, agent);
    const badName = account === null ? undefined : nameFault(account, firstOwner(account, name), name);
    if (account !== null && badName !== undefined) {
      const message = `the account name ${quote(account)} of ${quote(name)} ${badName}; choose another with \`account.name\`, or set \`account\` to false`;
      problems.push(error("account", name, ["account", "name"], message));
    }
    const uid = accountUid(agent);
    const badUid = uid === null ? undefined : uidFault(uid, firstOwner(uid, name), name);
    if (badUid !== undefined) {
      const message = `the uid ${uid} of ${quote(name)} ${badUid}; choose another, or leave \`account.uid\` out`;
      problems.push(error("account", name, ["account", "uid"], message));
    }
  }
  return problems;
}
