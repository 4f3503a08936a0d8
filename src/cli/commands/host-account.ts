import { homedir } from "node:os";
import { loadCommitted } from "../../config/load.ts";
import { accountFiles, type HarnessFiles } from "../../harness/index.ts";
import { overlaps, wireHome } from "../../project/host.ts";
import { located, RosterError } from "../../roster/finding.ts";
import type { CommonOptions, ExitCode } from "../command.ts";
import { printFindings } from "../findings.ts";
import { note, printLines } from "../terminal.ts";

interface Options extends CommonOptions {
  home?: string;
  workingDirectory?: string;
  beside?: string;
}

export async function run(options: Options, [agent]: [string | undefined]): Promise<ExitCode> {
  const { home = homedir(), workingDirectory = home, beside } = options;
  const { wanted, warnings }: HarnessFiles =
    agent === undefined
      ? { wanted: [], warnings: [] }
      : await accountFiles((await loadCommitted(options)).roster, agent, { home, workingDirectory });

  if (beside !== undefined) {
    printFindings(
      warnings.map((problem) => located(problem)),
      options.directory,
    );
    const findings = overlaps(beside, wanted);
    if (findings.length > 0) throw new RosterError(findings);
    return 0;
  }

  const { moved, conflicts, steps, backupFolder } = await wireHome(home, wanted);
  for (const { path, to, reason } of moved) note(`Moved ~/${path} to ~/${to}: ${reason}.`);
  if (conflicts.length > 0) throw new RosterError(conflicts);
  printLines(steps.map(({ action, path }) => `${action}d ~/${path}`));
  if (backupFolder !== undefined) note(`Copies of what was replaced are in ~/${backupFolder}.`);
  return 0;
}
