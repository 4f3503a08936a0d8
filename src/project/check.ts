import { examineProject, type ProjectOptions } from "../config/load.ts";
import { loadWorkflows } from "../config/workflows.ts";
import { type Finding, hasErrors, RosterError } from "../roster/finding.ts";

export interface CheckOptions extends ProjectOptions {
  /** Also have the `nix` command judge the generated module. */
  nix?: boolean;
}

export interface CheckResult {
  ok: boolean;
  findings: Finding[];
}

/** Every finding at once. Never throws for a mistake in the project. */
export async function check(options: CheckOptions = {}): Promise<CheckResult> {
  const findings: Finding[] = [];
  try {
    const examined = await examineProject(options);
    for (const finding of examined.findings) findings.push(finding);
    for (const finding of (await loadWorkflows(examined)).findings) findings.push(finding);
    if (options.nix) {
      const { nixFindings } = await import("./check-nix.ts");
      for (const finding of await nixFindings(examined)) findings.push(finding);
    }
  } catch (error) {
    if (!(error instanceof RosterError)) throw error;
    return { ok: false, findings: [...findings, ...error.findings] };
  }
  return { ok: !hasErrors(findings), findings };
}
