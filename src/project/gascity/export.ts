import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { configFilesIn } from "../../config/discover.ts";
import { loadCommitted, type ProjectOptions } from "../../config/load.ts";
import { soundWorkflows } from "../../config/workflows.ts";
import { syncFiles } from "../../files/apply.ts";
import { stateFolder } from "../../files/manifest.ts";
import { attempt } from "../../files/system-error.ts";
import { type Finding, located, refuse } from "../../roster/finding.ts";
import { quote } from "../../roster/text.ts";
import type { Change } from "../generate.ts";
import { scriptOutputs } from "../workflows.ts";
import { agentsPart } from "./agents.ts";
import { workflowParts } from "./workflows.ts";

export interface ExportOptions extends ProjectOptions {
  /** What a city imports the pack as. */
  name?: string;
  dryRun?: boolean;
  force?: boolean;
}

export interface ExportResult {
  ok: boolean;
  name: string;
  root: string;
  changes: Change[];
  /** What a pack cannot enforce, as warnings, and the files that are in the way. */
  findings: Finding[];
  backup: string | null;
}

/** `target` is an absolute path. */
export async function exportPack(target: string, options: ExportOptions): Promise<ExportResult> {
  const { name = "team", dryRun = false, force = false } = options;
  if (!/^(?!.*(--|__))[A-Za-z0-9][\w-]*$/.test(name))
    refuse("export", `${quote(name)} cannot name a pack; use letters, digits, and single \`-\` or \`_\``);
  if (configFilesIn(target).length > 0)
    refuse("export", "a pack's folders would be mixed with this project's own; export to another folder", {
      file: target,
    });
  const loaded = await loadCommitted(options);
  const workflows = await soundWorkflows(loaded, { committed: true });
  const pack = { roster: loaded.roster, name };
  const parts = [agentsPart(pack), ...workflowParts(pack, workflows, await scriptOutputs(loaded, workflows))];

  if (!dryRun) attempt("make", target, () => mkdirSync(target, { recursive: true }));
  const root = existsSync(target) ? realpathSync(target) : target;
  // A pack may have no top-level folder of ours.
  const folder = `assets/${stateFolder}`;
  const { steps, conflicts, backupFolder } = await syncFiles(
    root,
    parts.flatMap(({ files }) => files),
    { dryRun, force, folder },
  );
  const losses = parts.flatMap((part) => part.losses).map((problem) => located(problem));
  const inTheWay = conflicts.map((conflict) => ({ ...conflict, file: `${root}/${conflict.file}` }));
  const ok = conflicts.length === 0;
  const changes = ok || dryRun ? steps.map(({ action, path }) => ({ action, path })) : [];
  return {
    ok,
    name,
    root,
    changes,
    findings: [...loaded.warnings, ...losses, ...inTheWay],
    backup: backupFolder ?? null,
  };
}
