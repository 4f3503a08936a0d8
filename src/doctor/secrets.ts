// A secret is never opened: its owner, mode and size say enough.
import { type Stats, statSync } from "node:fs";
import { shellWord } from "../files/shell.ts";
import { warning } from "../roster/finding.ts";
import { quote, sortedEntries } from "../roster/text.ts";
import { type Diagnosis, diagnosis, type Situation } from "./check.ts";
import type { Deployed } from "./host-file.ts";
import { faulty, probe, type Subject } from "./probe.ts";

const handOver = "`systemctl restart agent-roster-secrets`";

/** The host copies a file of root's for the agent. Any other it must read by itself. A group gets the benefit of the doubt. */
export function reachesAccount(
  { uid, mode }: Pick<Stats, "uid" | "mode">,
  accountUid: () => number,
): boolean {
  return uid === 0 || (mode & (uid === accountUid() ? 0o400 : 0o044)) !== 0;
}

/** The agent gets a file that is root's alone only through the host's copy. */
function examineCopy(subject: Subject, source: Stats, copyFile: string): Diagnosis[] {
  if (source.uid !== 0 || (source.mode & 0o044) !== 0) return [];
  const copy = statSync(copyFile, { throwIfNoEntry: false });
  if (copy === undefined) {
    const fix = `see that only root can write to the folders above the file, then run ${handOver}`;
    return [faulty({ ...subject, fix }, "has not been handed to its account")];
  }
  if (copy.mtimeMs >= source.mtimeMs) return [];
  const message = `${subject.what} has changed since it was handed to its account`;
  return [diagnosis(warning("secret", subject.agent, [], message), `run ${handOver}`, subject.file)];
}

function examine(agent: string, deployed: Deployed, variable: string, file: string): Diagnosis[] {
  const { account, home, secretCopies } = deployed;
  const what = `the secret ${quote(variable)} of ${quote(agent)}`;
  const subject = {
    rule: "secret",
    agent,
    what,
    file,
    fix: `put the secret in that file, then run ${handOver}`,
  };
  return probe(subject, () => {
    const stats = statSync(file);
    if (!stats.isFile()) return [faulty(subject, "is not a file")];
    if (stats.size === 0) return [faulty(subject, "is empty")];
    if (!reachesAccount(stats, () => statSync(home, { throwIfNoEntry: false })?.uid ?? -1)) {
      const fix = `give the file to root or to ${quote(account)}, with mode 400, then run ${handOver}`;
      return [faulty({ ...subject, fix }, "cannot be read by its account")];
    }
    if ((stats.mode & 0o004) === 0)
      return secretCopies === undefined ? [] : examineCopy(subject, stats, `${secretCopies}/${variable}`);
    const message = `${what} has a mode that lets every user read it`;
    return [
      diagnosis(warning("secret", agent, [], message), `run ${quote(`chmod o-r ${shellWord(file)}`)}`, file),
    ];
  });
}

export function secrets({ host }: Situation): Diagnosis[] {
  return sortedEntries(host?.agents ?? {}).flatMap(([agent, deployed]) =>
    sortedEntries(deployed.secrets).flatMap(([variable, file]) => examine(agent, deployed, variable, file)),
  );
}
