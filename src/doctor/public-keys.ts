import { publicKeyFault } from "../roster/rules/public-key.ts";
import { quote, sortedEntries } from "../roster/text.ts";
import type { Diagnosis } from "./check.ts";
import type { Host } from "./host-file.ts";
import { faulty, probe, readOrdinaryFile } from "./probe.ts";

export interface PublicKey {
  agent: string;
  account: string;
  key: string;
}

/** The public halves of the keys that the host made. What is not a public key is never shown. */
export function readPublicKeys(host: Host | undefined): { keys: PublicKey[]; findings: Diagnosis[] } {
  const keys: PublicKey[] = [];
  const findings = sortedEntries(host?.agents ?? {}).flatMap(([agent, { account, publicKeyFile: file }]) => {
    if (file === null) return [];
    const fix = "run `systemctl restart agent-roster-keys`, and read its journal if that fails";
    const subject = { rule: "ssh-key", agent, what: `the public key of ${quote(agent)}`, file, fix };
    return probe(subject, () => {
      const key = readOrdinaryFile(file)?.toString().trim() ?? "";
      if (publicKeyFault(key) !== undefined) return [faulty(subject, "is not one public key")];
      keys.push({ agent, account, key });
      return [];
    });
  });
  return { keys, findings };
}
