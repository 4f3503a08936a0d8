// `roster route --preview` and `--apply`. Whatever goes wrong here, the plan is still printed, to follow by hand.
import { caught } from "../config/reader.ts";
import { previewConfig, targetsOf } from "../project/routing/previews.ts";
import type { Gathered } from "../project/routing/route.ts";
import { decide, type Routed } from "../routing/router.ts";
import type { ApplyMode } from "../routing/written-plan.ts";
import { type ApplyOptions, applyAndValidate } from "./preview-apply.ts";
import { describePreview, howToApprove, seekApproval } from "./preview-approval.ts";

export interface Outcome {
  routed: Routed;
  mode: ApplyMode;
  ok: boolean;
  /** What follows the written plan. */
  lines: string[];
}

export async function previewOrApply(
  routed: Routed,
  { request, probed }: Gathered,
  options: ApplyOptions & { apply?: boolean },
): Promise<Outcome> {
  const { execution_config: config, diagnostics } = routed.result;
  const failed = (mode: ApplyMode, ...causes: string[]): Outcome => {
    diagnostics.push(...causes.map((cause) => `apply: ${cause}`));
    return { routed, mode, ok: false, lines: [] };
  };
  if (config === null || probed === undefined) return failed("plan-only");
  try {
    const preview = await previewConfig(probed.place, config, probed.found);
    const { diff, created_at } = preview.frozen;
    config.preview = { preview_id: preview.id, diff, created_at, mutation_targets: targetsOf(preview) };
    const mode = "adapter-available-awaiting-approval";
    const next = `To approve it: roster preview approve ${preview.id}`;
    if (!options.apply) return { routed, mode, ok: true, lines: [...describePreview(preview), next] };

    const answer = await seekApproval(preview, options);
    if (answer === "unanswered") return failed(mode, howToApprove(preview));
    if (answer === "declined") {
      const fallback = decide({ ...request, declined: true });
      return { routed: fallback, mode: "plan-only", ok: fallback.ready !== undefined, lines: [] };
    }
    const { valid, message, details } = await applyAndValidate(preview.id, options);
    return valid
      ? { routed, mode: "applied", ok: true, lines: [message] }
      : failed("applied", message, ...details);
  } catch (error) {
    return failed("plan-only", caught(error).message);
  }
}
