import { type Finding, hasErrors, RosterError } from "../roster/finding.ts";
import { resolveRoster } from "../roster/resolve.ts";
import { compareBytes } from "../roster/text.ts";
import type { DraftRoster, Roster } from "../roster/types.ts";
import { discoverProject, isCode, type Project, sourceFiles } from "./discover.ts";
import { locate } from "./locate.ts";
import { readSources } from "./sources.ts";
import { isTrusted, refuseUntrusted } from "./trust.ts";

export interface ProjectOptions {
  /** A folder of the project. By default, the current one. */
  directory?: string;
  /** Run the project's TypeScript this once, whether or not it is trusted. */
  trust?: boolean;
}

export interface Examined {
  project: Project;
  /** Absent when a file could not be read or has the wrong shape. */
  draft?: DraftRoster | undefined;
  /** Absent when there is any error. */
  roster?: Roster | undefined;
  findings: Finding[];
}

export interface Loaded {
  project: Project;
  roster: Roster;
  warnings: Finding[];
}

function inReadingOrder(left: Finding, right: Finding): number {
  return (
    compareBytes(left.file ?? "", right.file ?? "") ||
    (left.line ?? 0) - (right.line ?? 0) ||
    (left.column ?? 0) - (right.column ?? 0)
  );
}

/** Finds the project, decides trust, and only then reads it. Throws when there is nothing to examine. */
export async function examineProject(options: ProjectOptions): Promise<Examined> {
  const project = discoverProject(options.directory ?? ".");
  const code = sourceFiles(project).filter(isCode);
  if (code.length > 0 && !options.trust && !isTrusted(project.root)) refuseUntrusted(project.root, code);

  const sources = await readSources(project);
  const { draft, roster, faults, verdicts } = resolveRoster(sources.written);
  const findings = [
    ...sources.findings,
    ...(await locate(faults, false, project, sources)),
    ...(await locate(verdicts, true, project, sources)),
  ].sort(inReadingOrder);
  return hasErrors(sources.findings) ? { project, findings } : { project, draft, roster, findings };
}

/** The checked roster. Throws a `RosterError` with every finding when there is an error. */
export async function loadProject(options: ProjectOptions): Promise<Loaded> {
  const { project, roster, findings } = await examineProject(options);
  if (roster === undefined) throw new RosterError(findings);
  return { project, roster, warnings: findings };
}
