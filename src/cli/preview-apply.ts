// Applies a preview from the command line, under the same effect handlers as `apply_configuration`.
import { loadAnywhere, loadCommitted } from "../config/load.ts";
import type { Effect } from "../extensions/points.ts";
import { callerOf } from "../mcp/offer.ts";
import { applyPreview, type Validation, validate } from "../project/routing/previews.ts";
import { refuse } from "../roster/finding.ts";
import { approvedPreview } from "../routing/preview-store.ts";
import type { CommonOptions } from "./command.ts";
import { type ApprovalOptions, isApproved } from "./preview-approval.ts";

export type ApplyOptions = CommonOptions & ApprovalOptions;

/** Returns the files that it changed. */
export async function applyGuarded(id: string, options: ApplyOptions): Promise<string[]> {
  const { workspace } = approvedPreview(id).frozen;
  const { deployed } = options;
  const loaded = await (deployed ? loadCommitted : loadAnywhere)(options);
  const effect: Effect = {
    agent: callerOf("roster" in loaded ? loaded.roster : undefined, { deployed }),
    // Named as the tool's call is, so that one guard covers both ways to apply.
    effect: "tool",
    detail: { tool: "apply_configuration", input: { preview_id: id, workspace } },
  };
  const verdict = await loaded.registry.fire("effect.before", effect);
  if (verdict.decision === "deny") refuse("approval", `denied: ${verdict.reason}`);
  if (verdict.decision === "ask" && !(await isApproved(`${verdict.reason}\nApply it?`, options)))
    refuse("approval", `a guard asks for a person's answer in a terminal, and got no yes: ${verdict.reason}`);
  const applied = await applyPreview(id, options);
  await loaded.registry.fire("effect.after", effect);
  return applied;
}

export async function applyAndValidate(id: string, options: ApplyOptions): Promise<Validation> {
  await applyGuarded(id, options);
  return validate(options, { id });
}
