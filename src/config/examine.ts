// Runs a compiled project and judges it. Trust has been decided by now.

import { grantProblems } from "../extensions/grants.ts";
import type { Registered } from "../extensions/read.ts";
import { Registry } from "../extensions/registry.ts";
import { type Finding, hasErrors } from "../roster/finding.ts";
import { fragmentProblems } from "../roster/fragments.ts";
import { compareBytes } from "../roster/text.ts";
import type { DraftRoster, Roster } from "../roster/types.ts";
import type { Compiled } from "./compile.ts";
import type { Project } from "./discover.ts";
import { takeExtensions } from "./extensions.ts";
import { locate } from "./locate.ts";
import { customVerdicts, resolveCompiled } from "./roster-points.ts";
import { readSources, type Sources } from "./sources.ts";

export interface Examined {
  project: Project;
  /** What the files say, before it is checked or merged. */
  sources: Sources;
  registry: Registry;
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

/** `beside` is what was registered outside the project's files. */
export async function examine(compiled: Compiled, beside: readonly Registered[] = []): Promise<Examined> {
  const { project } = compiled;
  const read = await readSources(compiled);
  const { config, registered, problems } = takeExtensions(read.written.config, project.configFile, "project");
  const sources = { ...read, written: { ...read.written, config } };
  const registry = new Registry([...beside, registered]);
  const { draft, roster, faults, verdicts } = await resolveCompiled(sources.written, registry);
  // A custom rule may count on the five sections being there.
  const custom = roster === undefined ? [] : await customVerdicts(roster, registry);
  const grants = draft === undefined ? [] : grantProblems(draft, registry);
  const fragments = draft === undefined ? [] : await fragmentProblems(draft);
  const findings = [
    ...sources.findings,
    ...(await locate([...problems, ...faults], false, project, sources)),
    ...(await locate([...verdicts, ...grants, ...fragments, ...custom], true, project, sources)),
  ].sort(inReadingOrder);
  return hasErrors(sources.findings)
    ? { project, sources, registry, findings }
    : { project, sources, registry, draft, roster: hasErrors(findings) ? undefined : roster, findings };
}
