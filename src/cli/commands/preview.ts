import { validate as readBack, targetsOf, type Validation } from "../../project/routing/previews.ts";
import { refuse } from "../../roster/finding.ts";
import { openPreview, recordDecline, storedPreview } from "../../routing/preview-store.ts";
import type { CommonOptions, ExitCode } from "../command.ts";
import { applyGuarded } from "../preview-apply.ts";
import { type ApprovalOptions, describePreview, howToApprove, seekApproval } from "../preview-approval.ts";
import { printJson, printLines } from "../terminal.ts";

type Run = (options: CommonOptions & ApprovalOptions, args: [id: string]) => Promise<ExitCode>;

function report({ json }: CommonOptions, value: object, lines: readonly string[], ok = true): ExitCode {
  if (json) printJson({ ok, ...value });
  else printLines(lines);
  return ok ? 0 : 1;
}

function reportValidation(options: CommonOptions, validation: Validation, more = {}): ExitCode {
  return report(
    options,
    { ...more, ...validation },
    [validation.message, ...validation.details],
    validation.valid,
  );
}

export const show: Run = async (options, [id]) => {
  const preview = storedPreview(id);
  const { hash, state, approved, frozen } = preview;
  const standing = state === "open" && approved === hash ? "approved" : state;
  const { diff, expires_at } = frozen;
  const value = { preview_id: id, preview_hash: hash, state: standing, diff, expires_at };
  return report(options, { ...value, mutation_targets: targetsOf(preview) }, [
    ...describePreview(preview),
    `State: ${standing}`,
  ]);
};

export const approve: Run = async (options, [id]) => {
  const preview = openPreview(id);
  const answer = await seekApproval(preview, options);
  if (answer === "unanswered") refuse("approval", howToApprove(preview));
  const isApproved = answer === "approved";
  const line = isApproved
    ? `Approved. \`roster preview apply ${id}\` or the MCP tool writes it.`
    : "Declined.";
  return report(options, { preview_id: id, preview_hash: preview.hash }, [line], isApproved);
};

export const decline: Run = async (options, [id]) => {
  await recordDecline(id);
  return report(options, { preview_id: id }, [
    "Declined. `roster route --declined` plans for the model in use.",
  ]);
};

export const apply: Run = async (options, [id]) => {
  const applied_targets = await applyGuarded(id, options);
  if (!options.json) printLines(applied_targets.map((path) => `wrote ${path}`));
  return reportValidation(options, await readBack(options, { id }), { preview_id: id, applied_targets });
};

export const validate: Run = async (options, [id]) =>
  reportValidation(options, await readBack(options, { id }));
