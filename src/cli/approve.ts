// The end of every edit command: show the plan, get approval, apply.
import { applyEdit } from "../config/edit/apply.ts";
import { planEdit } from "../config/edit/plan.ts";
import type { Edit, EditPlan } from "../config/edit/types.ts";
import type { CommonOptions, ExitCode } from "./command.ts";
import { printFindings } from "./findings.ts";
import { ask, count, note, printDocument, printJson } from "./terminal.ts";

export interface EditOptions extends CommonOptions {
  yes?: boolean;
  dryRun?: boolean;
}

function show({ scope, root, diff, findings, notices }: EditPlan, { directory }: EditOptions): void {
  if (scope === "user") note(`In ${root}:`);
  printDocument(diff);
  printFindings(findings, directory);
  for (const notice of notices) note(notice);
}

function outcome({ scope, changes }: EditPlan, applied: boolean, { dryRun }: EditOptions): string {
  if (changes.length === 0) return "The config says this already.";
  if (!applied) return `Nothing was changed.${dryRun ? "" : " Pass --yes to approve this edit."}`;
  return `Changed ${count(changes.length, "file")}.${scope === "project" ? " Now run: roster gen" : ""}`;
}

export async function runEdit(edit: Edit, options: EditOptions): Promise<ExitCode> {
  const plan = await planEdit(edit, options);
  if (!options.json) show(plan, options);
  const isWanted = plan.changes.length > 0 && !options.dryRun;
  // With --json the diff has not been shown yet, so there is nothing to ask about.
  const isApproved = async (): Promise<boolean> =>
    options.yes === true || (!options.json && /^y(es)?$/i.test((await ask("Make this edit? [y/N] ")) ?? ""));
  const applied = isWanted && (await isApproved());
  if (applied) await applyEdit(plan, plan.hash);
  const ok = applied || !isWanted;
  if (options.json) printJson({ ok, applied, ...plan });
  else note(outcome(plan, applied, options));
  return ok ? 0 : 1;
}
