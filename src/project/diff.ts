import { loadProject, type ProjectOptions } from "../config/load.ts";
import { trustRecord } from "../config/trust-store.ts";
import { type Comparison, compareRosters } from "../diff/compare.ts";
import { readRevision } from "../files/revision.ts";
import type { Finding } from "../roster/finding.ts";
import { oldRoster } from "./old-roster.ts";

export interface DiffResult extends Comparison {
  ok: true;
  ref: string;
  commit: string;
  /** Warnings about the roster as it is now. */
  findings: Finding[];
}

/** From a git revision to the files on disk. Throws a `RosterError` when the roster on disk has an error. */
export async function diff(ref: string, options: ProjectOptions = {}): Promise<DiffResult> {
  const { project, roster, warnings } = await loadProject(options);
  const revision = await readRevision(project.root, ref);
  // That the project loaded proves too little: it may need no trust today, or be pinned to today's files.
  const record = trustRecord(project.root);
  const mayRunCode = Boolean(options.trust) || (record !== undefined && record.pins === undefined);
  const before = await oldRoster({ root: project.root, ref, revision, mayRunCode });
  return { ok: true, ref, commit: revision.commit, ...compareRosters(before, roster), findings: warnings };
}
