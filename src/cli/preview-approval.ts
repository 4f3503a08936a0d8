// The only place where a preview is approved.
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

/** Stops an accident, and not an agent that unsets the variable. */
export function refuseInAgentSession(command: string): void {
  const agent = process.env.ROSTER_AGENT;
  if (agent)
    refuse("approval", `this is a session of the agent ${agent}; a person runs \`${command}\` outside it`);
}

/** Undefined when nobody can be asked. */
export async function isApproved(question: string, options: ApprovalOptions): Promise<boolean | undefined> {
  const answer = options.yes ? "yes" : options.json ? undefined : await ask(`${question} [y/N] `);
  return answer === undefined ? undefined : /^y(es)?$/i.test(answer);
}

/** Shows the preview, and records the answer against the hash of what was shown. */
export async function seekApproval(
  preview: Preview,
  options: ApprovalOptions,
): Promise<"approved" | "declined" | "unanswered"> {
  refuseInAgentSession(`roster preview approve ${preview.id}`);
  note(describePreview(preview).join("\n"));
  const answer = await isApproved("Approve this change?", options);
  if (answer === undefined) return "unanswered";
  await (answer ? recordApproval(preview.id, preview.hash) : recordDecline(preview.id));
  return answer ? "approved" : "declined";
}

export function howToApprove({ id }: Preview): string {
  return `not approved; read the diff, then run \`roster preview approve ${id}\` in a terminal or with --yes`;
}
