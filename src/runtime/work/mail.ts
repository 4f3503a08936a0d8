// Mail is a task of the type `message`: its assignee is the recipient, and closing it archives it.
import { refuse } from "../../roster/finding.ts";
import { quote } from "../../roster/text.ts";
import type { View } from "../store/store.ts";
import type { Task } from "../store/task.ts";
import type { Actor, Work } from "./context.ts";
import { addressee, canRead } from "./delegation.ts";
import { draftTask, revise, taskNamed, titleOf } from "./tasks.ts";

/** One step of an escalation. */
export interface Hop {
  from: string;
  to: string;
  at: string;
  message: string;
}

export interface Letter {
  to: string;
  body: string;
  /** By default, the body's first line. */
  subject?: string | undefined;
  /** The id of the task that it is about. */
  task?: string | undefined;
}

export interface Mail {
  id: string;
  from: string;
  to: string;
  subject: string;
  body: string;
  sentAt: string;
  read: boolean;
  archived: boolean;
  /** The id of the first mail of the exchange. */
  thread: string;
  replyTo: string | null;
  task: string | null;
  /** For an escalation, every hop so far. Otherwise empty. */
  history: Hop[];
}

interface Envelope {
  /** The mail that this one answers or passes on. */
  follows?: Mail;
  history?: Hop[];
}

export const escalationLabel = "escalation";
const readLabel = "read";

function labelled({ labels }: Task, prefix: string): string | null {
  return labels.find((label) => label.startsWith(prefix))?.slice(prefix.length) ?? null;
}

/** An imported mail may hold anything here, and must not stop an inbox from being read. */
function hopsIn(history = "[]"): Hop[] {
  const isHop = (hop: Hop): boolean =>
    [hop.from, hop.to, hop.at, hop.message].every((it) => typeof it === "string");
  try {
    return JSON.parse(history).filter(isHop);
  } catch {
    return [];
  }
}

export function mailOf(message: Task): Mail {
  const { id, createdBy, assignee, title, description, createdAt, labels, status, metadata } = message;
  return {
    id,
    from: createdBy,
    to: assignee ?? "",
    subject: title,
    body: description,
    sentAt: createdAt,
    read: labels.includes(readLabel),
    archived: status === "closed",
    thread: labelled(message, "thread:") ?? id,
    replyTo: labelled(message, "reply-to:"),
    task: metadata.task ?? null,
    history: labels.includes(escalationLabel) ? hopsIn(metadata.history) : [],
  };
}

/** The log never holds a mail's words. */
function announce(work: Work, happening: string, mail: Mail): void {
  const payload = { from: mail.from, to: mail.to, escalation: mail.history.length > 0 };
  work.record({ type: `mail.${happening}`, actor: work.actor.name, subject: mail.id, payload });
}

/** Sends to a name that needs no checking. */
export async function deliver(
  work: Work,
  letter: Letter,
  { follows, history }: Envelope = {},
): Promise<Mail> {
  const task = letter.task ?? follows?.task;
  const message = await draftTask(work, {
    type: "message",
    title: letter.subject ?? titleOf(letter.body),
    description: letter.body,
    assignee: letter.to,
    labels: [
      ...(follows ? [`thread:${follows.thread}`, `reply-to:${follows.id}`] : []),
      ...(history ? [escalationLabel] : []),
    ],
    metadata: { ...(task && { task }), ...(history && { history: JSON.stringify(history) }) },
  });
  await work.tasks.save([{ after: message }]);
  const mail = mailOf(message);
  announce(work, "sent", mail);
  return mail;
}

export async function sendMail(work: Work, letter: Letter): Promise<Mail> {
  if (letter.task !== undefined) await taskNamed(work, letter.task);
  return deliver(work, { ...letter, to: addressee(work.roster, work.actor, letter.to) });
}

/** Unread mail, oldest first; with `all`, whatever is not archived. */
export async function inbox({ tasks }: View, name: string, all = false): Promise<Mail[]> {
  const messages = await tasks.list({ type: "message", status: "unfinished", assignee: name });
  return messages.map(mailOf).filter(({ read }) => all || !read);
}

/** Somebody else's mail is refused in the words for mail that does not exist. */
async function messageFor({ tasks }: View, actor: Actor, id: string, orSender = false): Promise<Task> {
  const message = await tasks.get(id);
  const isParty = message?.assignee === actor.name || (orSender && message?.createdBy === actor.name);
  if (message?.type === "message" && (isParty || actor.operator)) return message;
  return refuse("mail", `${quote(actor.name)} has no mail ${quote(id)}`);
}

export async function peekMail(view: View, actor: Actor, id: string): Promise<Mail> {
  return mailOf(await messageFor(view, actor, id, true));
}

/** Only the recipient's reading counts. */
export async function readMail(work: Work, id: string): Promise<Mail> {
  const message = await messageFor(work, work.actor, id, true);
  if (message.assignee !== work.actor.name || message.labels.includes(readLabel)) return mailOf(message);
  const mail = mailOf(await revise(work, message, { labels: [...message.labels, readLabel] }));
  announce(work, "read", mail);
  return mail;
}

export async function archiveMail(work: Work, id: string): Promise<Mail> {
  const message = await messageFor(work, work.actor, id);
  if (message.status === "closed") refuse("mail", `${quote(id)} is already archived`);
  const mail = mailOf(await revise(work, message, { status: "closed", outcome: "done", closedAt: work.now }));
  announce(work, "archived", mail);
  return mail;
}

/** Marks mail as dealt with. An escalation is archived too, as it waits for its recipient until then. */
export async function settleMail(work: Work, id: string): Promise<Mail> {
  await messageFor(work, work.actor, id);
  const mail = await readMail(work, id);
  return mail.history.length > 0 && !mail.archived ? archiveMail(work, id) : mail;
}

export async function replyToMail(work: Work, id: string, body: string): Promise<Mail> {
  const follows = await settleMail(work, id);
  if (!canRead(work.roster, follows.from)) {
    const sender = `${quote(id)} is from ${quote(follows.from)}, who is not on the team and reads no mail`;
    refuse("mail", `${sender}; write to a member, or archive it`);
  }
  const subject = follows.subject.startsWith("Re: ") ? follows.subject : `Re: ${follows.subject}`;
  const reply = await deliver(work, { to: follows.from, subject, body }, { follows });
  announce(work, "replied", follows);
  return reply;
}
