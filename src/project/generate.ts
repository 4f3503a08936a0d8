import { isCode, sourceFiles } from "../config/discover.ts";
import { type Loaded, loadCommitted, type ProjectOptions } from "../config/load.ts";
import { syncFiles } from "../files/apply.ts";
import { type Untracked, untracked } from "../files/git.ts";
import type { Step, Wanted } from "../files/plan.ts";
import { projectGate } from "../gate/index.ts";
import { projectFiles } from "../harness/index.ts";
import { projectHooks } from "../hook/register.ts";
import { nixOutputs } from "../nix/outputs.ts";
import { type Finding, failure, hasErrors, located } from "../roster/finding.ts";
import { customOutputs, handlerOutputs } from "./extensions.ts";
import { namesOutput } from "./names.ts";
import { findNamesakes } from "./namesakes.ts";
import { bundleOutputs, moduleOutputs } from "./shipped.ts";
import { workflowOutputs } from "./workflows.ts";

export interface GenerateOptions extends ProjectOptions {
  /** Write nothing, and fail if anything would change. */
  check?: boolean;
  /** Write nothing, and report what would change. */
  dryRun?: boolean;
  /** Replace edited and foreign files, keeping a copy of each. */
  force?: boolean;
}

export interface Change {
  action: "create" | "update" | "delete";
  path: string;
}

export interface GenerateResult {
  ok: boolean;
  /** The project, to which the paths are relative. */
  root: string;
  findings: Finding[];
  /** What was done, or would be. */
  changes: Change[];
  unchanged: string[];
  /** Outputs that git does not track, and that a flake therefore cannot see. */
  untracked: Untracked;
  /** The folder with the copies that `force` kept. */
  backup: string | null;
}

const staleness = {
  create: "this generated file is missing",
  update: "this generated file is out of date",
  delete: "this file is no longer generated",
};

/** Everything that `roster gen` writes, and what the harnesses cannot express. */
async function projectOutputs(loaded: Loaded): Promise<{ wanted: Wanted[]; warnings: Finding[] }> {
  const { project, roster } = loaded;
  const harnesses = await projectFiles(roster, projectHooks(loaded));
  const workflows = await workflowOutputs(loaded);
  const command = bundleOutputs(project.root, roster, workflows.paths.length > 0);
  const handlers = command.length > 0 ? await handlerOutputs(loaded) : [];
  const names = sourceFiles(project).some(isCode) ? [namesOutput(roster)] : [];
  const wanted = [
    ...moduleOutputs(project.root),
    ...command,
    ...handlers,
    ...workflows.wanted,
    ...nixOutputs(roster, handlers.length > 0, workflows.paths),
    ...projectGate(roster),
    ...harnesses.wanted,
    ...names,
    ...(await customOutputs(loaded)),
  ];
  return {
    wanted,
    warnings: [...workflows.warnings, ...harnesses.warnings.map((problem) => located(problem))],
  };
}

function stale({ action, path }: Step): Finding {
  return failure("stale", `${staleness[action]}; run \`roster gen\``, { file: path });
}

/** Throws a `RosterError` when the roster has an error. A conflict with a file on disk is a finding of the result. */
export async function generate(options: GenerateOptions = {}): Promise<GenerateResult> {
  const loaded = await loadCommitted(options);
  const { root } = loaded.project;
  const dryRun = Boolean(options.check || options.dryRun);
  const { wanted, warnings } = await projectOutputs(loaded);
  const namesakes = await findNamesakes(root, wanted);
  const synced = await syncFiles(root, wanted, {
    dryRun: dryRun || namesakes.length > 0,
    force: Boolean(options.force),
  });
  const conflicts = [...synced.conflicts, ...namesakes];
  const findings = [
    ...loaded.warnings,
    ...warnings,
    ...conflicts,
    ...(options.check ? synced.steps.map(stale) : []),
  ];
  const isRefused = conflicts.length > 0 && !dryRun;

  const written = synced.steps.filter(({ action }) => action !== "delete").map(({ path }) => path);
  const needed = [...written, ...synced.unchanged, "flake.nix", "flake.lock"];
  return {
    ok: !hasErrors(findings),
    root,
    findings,
    changes: isRefused ? [] : synced.steps.map(({ action, path }) => ({ action, path })),
    unchanged: synced.unchanged,
    untracked: await untracked(root, isRefused ? [] : needed.sort()),
    backup: synced.backupFolder ?? null,
  };
}
