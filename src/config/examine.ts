// Runs a compiled project and judges it. Trust has been decided by now.
import { type Finding, hasErrors } from "../roster/finding.ts";
import { resolveRoster } from "../roster/resolve.ts";
import { compareBytes } from "../roster/text.ts";
import type { DraftRoster, Roster } from "../roster/types.ts";
import type { Compiled } from "./compile.ts";
import type { Project } from "./discover.ts";
import { locate } from "./locate.ts";
import { readSources, type Sources } from "./sources.ts";

export interface Examined {
  project: Project;
  /** What the files say, before it is checked or merged. */
  sources: Sources;
  /** Absent when a file could not be read or has the wrong shape. */
  draft?: DraftRoster | undefined;
  /** Absent when there is any error. */
  roster?: Roster | undefined;
  findings: Finding[];
}

function inReadingOrder(left: Finding, right: Finding): number {
  return (
    compareBytes(left.file ?? "", right.file ?? "") ||
    (left.line ?? 0) - (right.line ?? 0) ||
    (left.column ?? 0) - (right.column ?? 0)
  );
}

export async function examine(compiled: Compiled): Promise<Examined> {
  const { project } = compiled;
  const sources = await readSources(compiled);
  const { draft, roster, faults, verdicts } = resolveRoster(sources.written);
  const findings = [
    ...sources.findings,
    ...(await locate(faults, false, project, sources)),
    ...(await locate(verdicts, true, project, sources)),
  ].sort(inReadingOrder);
  return hasErrors(sources.findings)
    ? { project, sources, findings }
    : { project, sources, draft, roster, findings };
}
