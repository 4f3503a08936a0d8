import { type CheckOptions, check } from "../../project/check.ts";
import type { CommonOptions, ExitCode } from "../command.ts";
import { printFindings, summary } from "../findings.ts";
import { withProgress } from "../progress.ts";
import { note, printJson, printLines } from "../terminal.ts";

export async function run(options: CommonOptions & CheckOptions): Promise<ExitCode> {
  const result = await withProgress("Checking the roster", () => check(options));
  if (options.json) {
    printJson(result);
  } else {
    printFindings(result.findings, options.directory);
    if (result.findings.length > 0) note(summary(result.findings));
    if (result.ok) printLines([`The roster passes every rule${options.nix ? ", and Nix agrees" : ""}.`]);
  }
  return result.ok ? 0 : 1;
}
