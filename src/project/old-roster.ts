// The roster as it was at a git revision, loaded from a temporary copy.
import { existsSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { discoverProject, isCode, sourceFiles } from "../config/discover.ts";
import { type Examined, examineProject } from "../config/load.ts";
import { loadWorkflows } from "../config/workflows.ts";
import type { WorkflowState } from "../diff/workflows.ts";
import { hashOf } from "../files/manifest.ts";
import { extract, type Revision, type TreeFile } from "../files/revision.ts";
import { attempt } from "../files/system-error.ts";
import { type Finding, RosterError, refuse } from "../roster/finding.ts";
import { quote } from "../roster/text.ts";
import type { DraftRoster } from "../roster/types.ts";
import { scriptOutputs } from "./workflows.ts";

export interface OldProject {
  /** The project as it is now. */
  root: string;
  ref: string;
  revision: Revision;
  mayRunCode: boolean;
}

export interface OldState {
  roster: DraftRoster;
  workflows: WorkflowState;
}

/** Takes only the project's own files, and leaves out any that has an error. */
export async function workflowState(examined: Pick<Examined, "sources" | "roster">): Promise<WorkflowState> {
  const { formulas, orders } = await loadWorkflows(examined, { committed: true });
  const scripts = await scriptOutputs(examined, { formulas, orders });
  return {
    formulas,
    orders,
    scripts: new Map(scripts.map(({ path, content }) => [path, hashOf(content)])),
  };
}

const configFile = /^roster\.config\.(m?[jt]s|jsonc?)$/;
const agentFile = /^agents(\/[^_./][^/]*)?$/;
const workflowFile = /^(formulas|orders)(\/|$)/;
const importable = /\.([cm]?[jt]sx?|jsonc?|md|txt)$/;
const largestFile = 16_000_000;

/** Code may read any file of its project, and import from anywhere in the repository. */
function mayBeNeeded({ path, size, isLink }: TreeFile, prefix: string): boolean {
  return importable.test(path) || isLink || (path.startsWith(prefix) && size <= largestFile);
}

/** Installed packages are not in git, so the old code gets those of today. */
function linkPackages(root: string, copy: string, prefix: string): void {
  for (let up = 0; up < prefix.split("/").length; up++) {
    const path = `${"../".repeat(up)}node_modules`;
    const [installed, link] = [resolve(root, path), resolve(copy, path)];
    if (!existsSync(installed) || existsSync(link)) continue;
    rmSync(link, { force: true });
    symlinkSync(installed, link);
  }
}

function atRevision(ref: string, findings: readonly Finding[]): RosterError {
  return new RosterError(
    findings
      .filter(({ severity }) => severity === "error")
      .map((found) => ({
        ...found,
        file: found.file && `${ref}:${found.file}`,
        message: `at ${quote(ref)}, ${found.message}`,
      })),
  );
}

async function examineCopy(copy: string, { ref, mayRunCode }: OldProject): Promise<OldState> {
  if (!mayRunCode && sourceFiles(discoverProject(copy)).some(isCode)) {
    refuse(
      "trust",
      `the roster at ${quote(ref)} is code, which would run with all your rights. Read it, then pass --trust`,
    );
  }
  // Only code needs trust here: nothing that the old roster names is ever started.
  const { draft, findings, sources } = await examineProject({ directory: copy, trust: true });
  if (draft === undefined) throw atRevision(ref, findings);
  return { roster: draft, workflows: await workflowState({ sources }) };
}

/** Undefined where there was no project. The roster may break rules, but must have the right shape. */
export async function oldRoster(old: OldProject): Promise<OldState | undefined> {
  const { prefix, files } = old.revision;
  const isIn = (pattern: RegExp, { path }: TreeFile): boolean =>
    path.startsWith(prefix) && pattern.test(path.slice(prefix.length));
  if (!files.some((file) => isIn(configFile, file))) return undefined;
  const sources = files.filter((file) => isIn(configFile, file) || isIn(agentFile, file));
  const isSelfContained =
    !files.some((file) => isIn(workflowFile, file)) &&
    sources.every(({ path, isLink }) => !isLink && !/\.m?[jt]s$/.test(path));
  const wanted = isSelfContained ? sources : files.filter((file) => mayBeNeeded(file, prefix));

  const folder = attempt("write in", tmpdir(), () => mkdtempSync(join(realpathSync(tmpdir()), "roster-")));
  try {
    await extract(old.root, wanted, folder);
    linkPackages(old.root, join(folder, prefix), prefix);
    return await examineCopy(join(folder, prefix), old);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
