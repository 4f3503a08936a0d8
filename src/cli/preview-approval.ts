// The only place where a preview is approved.
import { applyPreview, type Validation, validate } from "../project/routing/previews.ts";
import { refuse } from "../roster/finding.ts";
import { type Preview, recordApproval, recordDecline } from "../routing/preview-store.ts";
import { ask, note } from "./terminal.ts";

export interface ApprovalOptions {
  yes?: boolean;
  json?: boolean;
}

export function describePreview({ id, hash, frozen }: Preview): string[] {
  const { harness, workspace, choice, diff, expires_at } = frozen;
  return [
    `${id}, until ${expires_at}`,
    `New ${harness} sessions in ${workspace} get ${choice.model}${choice.effort ? ` at ${choice.effort} effort` : ""}.`,
    ...(diff.trimEnd() || "No file needs to change.").split("\n"),
    hash,
  ];
}

/** Shows the preview, and records the answer against the hash of what was shown. */
export async function seekApproval(
  preview: Preview,
  { yes, json }: ApprovalOptions,
): Promise<"approved" | "declined" | "unanswered"> {
  const agent = process.env.ROSTER_AGENT;
  if (agent) {
    const command = `roster preview approve ${preview.id}`;
    refuse("approval", `this is a session of the agent ${agent}; a person runs \`${command}\` outside it`);
  }
  note(describePreview(preview).join("\n"));
  const answer = yes ? "yes" : json ? undefined : await ask("Approve this change? [y/N] ");
  if (answer === undefined) return "unanswered";
  const isApproved = /^y(es)?$/i.test(answer);
  await (isApproved ? recordApproval(preview.id, preview.hash) : recordDecline(preview.id));
  return isApproved ? "approved" : "declined";
}

export function howToApprove({ id }: Preview): string {
  return `not approved; read the diff, then run \`roster preview approve ${id}\` in a terminal or with --yes`;
}

export async function applyAndValidate({ id, frozen }: Preview): Promise<Validation> {
  await applyPreview(id, frozen);
  return validate(frozen, { id });
}
