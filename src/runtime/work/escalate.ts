import { refuse } from "../../roster/finding.ts";
import { quote } from "../../roster/text.ts";
import type { Work } from "./context.ts";
import { isAgent } from "./delegation.ts";
import { deliver, type Hop, type Mail, settleMail } from "./mail.ts";
import { taskNamed, titleOf } from "./tasks.ts";

export interface Escalation {
  message: string;
  /** The id of the task that it is about. */
  task?: string | undefined;
  /** The id of the mail to pass on, with its history. */
  forward?: string | undefined;
}

function hopsOf({ history, from, to, sentAt, body }: Mail): Hop[] {
  return history.length > 0 ? history : [{ from, to, at: sentAt, message: body }];
}

/** Sends one hop up the actor's chain. */
export async function escalate(work: Work, { message, task, forward }: Escalation): Promise<Mail> {
  const { roster, actor } = work;
  const to = isAgent(roster, actor.name) ? roster.agents[actor.name]?.delegation.escalation : undefined;
  if (to === undefined) {
    refuse(
      "escalation",
      `${quote(actor.name)} is no agent, and has nobody to escalate to; name one with --as`,
    );
  }
  if (task !== undefined) await taskNamed(work, task);
  const follows = forward === undefined ? undefined : await settleMail(work, forward);
  const history = [...(follows ? hopsOf(follows) : []), { from: actor.name, to, at: work.now, message }];
  const letter = { to, subject: follows?.subject ?? titleOf(message), body: message, task };
  const mail = await deliver(work, letter, { follows, history });
  work.record({
    type: to === roster.mediator ? "escalation.arrived" : "escalation.raised",
    actor: actor.name,
    subject: mail.id,
    payload: { from: history[0]?.from, to, hops: history.length, task: mail.task },
  });
  return mail;
}

/** The controller's own report on an agent, which goes where that agent's escalations go. */
export function escalateFor(work: Work, agent: string, escalation: Escalation): Promise<Mail> {
  return escalate({ ...work, actor: { name: agent, operator: false } }, escalation);
}
