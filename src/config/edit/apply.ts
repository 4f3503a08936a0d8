import { refuse } from "../../roster/finding.ts";
import { compile } from "../compile.ts";
import { discoverProject } from "../discover.ts";
import { pinOf } from "../pin.ts";
import { movePin } from "../trust-store.ts";
import { demandWritable } from "./confine.ts";
import { editing, textOnDisk } from "./journal.ts";
import { basisOf, compileThrough, compileUserConfig, hashOfPlan } from "./target.ts";
import type { EditPlan } from "./types.ts";

/** Makes all the changes of a plan or none, given the `hash` that was approved. It runs none of the config. */
export async function applyEdit(plan: EditPlan, approvedHash: string): Promise<void> {
  const { scope, root, changes } = plan;
  if (hashOfPlan(plan) !== approvedHash) refuse("edit", "this is not the plan that was approved");
  if (changes.length === 0) return;
  await editing(root, async (commit) => {
    for (const { path } of changes) demandWritable(root, path);
    const current = scope === "user" ? await compileUserConfig() : await compile(discoverProject(root));
    if (
      basisOf(current) !== plan.basis ||
      changes.some(({ path, before }) => textOnDisk(root, path) !== before)
    )
      refuse("edit", "the config has changed since this edit was planned, so nothing was written; try again");
    if (scope === "user") return commit(changes);

    // Both pins hold while the files change, so the pin survives whether a killed edit is finished or undone.
    const overlay = new Map(changes.map(({ path, after }) => [path, after]));
    const [old, next] = [pinOf(current), pinOf(await compileThrough(current, overlay))];
    await movePin(root, old, [old, next]);
    commit(changes);
    await movePin(root, next, [next]);
  });
}
