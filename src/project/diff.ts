import { loadProject, type ProjectOptions } from "../config/load.ts";
import { trustRecord } from "../config/trust-store.ts";
import { soundWorkflows } from "../config/workflows.ts";
import { type Comparison, compareRosters } from "../diff/compare.ts";
import { compareWorkflows, noWorkflows } from "../diff/workflows.ts";
import { readRevision } from "../files/revision.ts";
import type { Finding } from "../roster/finding.ts";
import { oldRoster, workflowState } from "./old-roster.ts";

export interface DiffResult extends Comparison {
  ok: true;
  ref: string;
  commit: string;
  /** Warnings about the roster as it is now. */
  findings: Finding[];
}

/** From a git revision to the files on disk. Throws a `RosterError` when the roster on disk has an error. */
export async function diff(ref: string, options: ProjectOptions = {}): Promise<DiffResult> {
  const { project, roster, sources, warnings } = await loadProject(options);
  // A broken file would be left out, and so pass unseen.
  await soundWorkflows({ sources, roster }, { committed: true });
  const revision = await readRevision(project.root, ref);
  // That the project loaded proves too little: it may need no trust today, or be pinned to today's files.
  const record = trustRecord(project.root);
  const mayRunCode = Boolean(options.trust) || (record !== undefined && record.pins === undefined);
  const before = await oldRoster({ root: project.root, ref, revision, mayRunCode });
  const beside = compareWorkflows(before?.workflows ?? noWorkflows, await workflowState({ sources, roster }));
  const comparison = compareRosters(before?.roster, roster, beside);
  return { ok: true, ref, commit: revision.commit, ...comparison, findings: warnings };
}
