import { errorCode, systemCause } from "../files/system-error.ts";
import { type Finding, failure, RosterError } from "../roster/finding.ts";
import type { CommonOptions } from "./command.ts";
import { printFindings, summary } from "./findings.ts";
import { note, printJson } from "./terminal.ts";

function findingsOf(error: unknown): readonly Finding[] {
  if (error instanceof RosterError) return error.findings;
  if (errorCode(error) === "ABORT_ERR") return [failure("cancelled", "cancelled")];
  if (error instanceof Error && systemCause(error) !== undefined) return [failure("file", error.message)];
  throw error;
}

/** Reports a user's mistake without a stack trace. Anything else is our bug, and is thrown on. */
export function reportFailure(error: unknown, { json, directory }: CommonOptions): 1 | 2 {
  const findings = findingsOf(error);
  if (json) {
    printJson({ ok: false, findings });
  } else {
    printFindings(findings, directory);
    if (findings.length > 1) note(summary(findings));
  }
  return findings[0]?.rule === "usage" ? 2 : 1;
}
