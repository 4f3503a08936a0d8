import { type DoctorOptions, type DoctorResult, doctor } from "../../project/doctor.ts";
import type { CommonOptions, ExitCode } from "../command.ts";
import { printFindings, summary } from "../findings.ts";
import { count, printJson, printLines } from "../terminal.ts";

function report({ root, host, findings, publicKeys }: DoctorResult, directory: string): void {
  printFindings(
    findings.map((finding) => ({ ...finding, message: `${finding.message}\n  fix: ${finding.fix}` })),
    directory,
  );
  printLines([
    ...(root === null ? [] : [`Checked the project in ${root}.`]),
    ...(host === null
      ? []
      : [`Checked ${count(host.agents.length, "agent")} on ${host.name || "this host"}.`]),
    findings.length === 0 ? "Nothing is wrong." : summary(findings),
    ...(publicKeys.length === 0 ? [] : ["", "Public keys:"]),
    ...publicKeys.map(({ agent, key }) => `  ${agent}: ${key}`),
  ]);
}

export async function run(options: CommonOptions & DoctorOptions): Promise<ExitCode> {
  // What a host has deployed is no project to check, and its trust is not the current folder's.
  const directory = options.workspace;
  const trust = Boolean(options.trust) && directory === options.directory;
  const result = await doctor({ ...options, directory, trust });
  if (options.json) printJson(result);
  else report(result, directory);
  return result.ok ? 0 : 1;
}
