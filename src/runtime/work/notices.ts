// What the mediator has yet to be told of, on one channel. All of it is in the store, so any controller can carry on.
import type { RecordKind } from "../store/records.ts";
import type { View } from "../store/store.ts";
import { later, type Work } from "./context.ts";
import { type Mail, mailOf } from "./mail.ts";

export type Channel = "command" | "webhook";

interface Notice {
  seq: number;
  /** How many have begun. */
  attempts: number;
  /** When the next may begin. While one is under way, this keeps other controllers off. */
  due: string;
}

export interface Attempt {
  mail: Mail;
  number: number;
}

/** How long an attempt may take. */
export const attemptMs = 20_000;

const leaseMs = attemptMs + 10_000;
const [firstRetryMs, longestRetryMs] = [2000, 15 * 60_000];
const batch = 500;

/** By channel, the last event that has been looked at. */
const cursors: RecordKind<number> = { name: "notice-cursor" };

/** By the mail's id. */
function noticesOn(channel: Channel): RecordKind<Notice> {
  return { name: `notice-${channel}` };
}

async function unread({ tasks }: View, id: string): Promise<Mail | undefined> {
  const message = await tasks.get(id);
  const mail = message && mailOf(message);
  return mail?.read || mail?.archived ? undefined : mail;
}

export interface Outlook {
  /** The log has mail for the mediator that is not yet queued. */
  hasNews: boolean;
  /** Without news, the log need not be looked at again up to here. */
  seen: number;
  due: string | undefined;
}

/** Reads only, so that the others' traffic costs no write. */
export async function outlook(
  view: View,
  channel: Channel,
  mediator: string,
  seen: number,
): Promise<Outlook> {
  const after = Math.max(seen, (await view.records.get(cursors, channel)) ?? 0);
  const upTo = await view.events.latestSeq();
  const sent = await view.events.list({ types: ["mail.sent"], after, upTo, limit: batch });
  const hasNews = sent.length === batch || sent.some(({ payload }) => payload?.to === mediator);
  const [due] = [...(await view.records.all(noticesOn(channel))).values()].map((it) => it.due).sort();
  return { hasNews, seen: hasNews ? after : upTo, due };
}

/** Moves the cursor, and queues what it passes. */
export async function queueNews(work: Work, channel: Channel): Promise<void> {
  const { records, events, roster, now } = work;
  const after = (await records.get(cursors, channel)) ?? 0;
  const sent = await events.list({ types: ["mail.sent"], after, limit: batch });
  for (const { seq, subject = "", payload } of sent) {
    if (payload?.to === roster.mediator && (await unread(work, subject)))
      await records.put(noticesOn(channel), subject, { seq, attempts: 0, due: now });
  }
  await records.put(cursors, channel, sent.at(-1)?.seq ?? after);
}

/** Takes the notice that has been due for longest. Mail that has been read meanwhile needs none. */
export async function beginAttempt(work: Work, channel: Channel): Promise<Attempt | undefined> {
  const kind = noticesOn(channel);
  const waiting = [...(await work.records.all(kind))]
    .filter(([, { due }]) => due <= work.now)
    .sort(([, left], [, right]) => Date.parse(left.due) - Date.parse(right.due) || left.seq - right.seq);
  for (const [id, { seq, attempts }] of waiting) {
    const mail = await unread(work, id);
    if (mail !== undefined) {
      await work.records.put(kind, id, { seq, attempts: attempts + 1, due: later(work, leaseMs) });
      return { mail, number: attempts + 1 };
    }
    await work.records.remove(kind, id);
  }
  return undefined;
}

/** Records how it went. `fault` goes into the log, so it holds no address and no output. */
export async function endAttempt(
  work: Work,
  channel: Channel,
  { mail, number }: Attempt,
  fault: string | undefined,
): Promise<void> {
  const kind = noticesOn(channel);
  const notice = await work.records.get(kind, mail.id);
  const due = later(work, Math.min(longestRetryMs, firstRetryMs * 2 ** (number - 1)));
  if (fault === undefined) await work.records.remove(kind, mail.id);
  else if (notice?.attempts === number) await work.records.put(kind, mail.id, { ...notice, due });
  work.record({
    type: fault === undefined ? "notification.sent" : "notification.failed",
    actor: work.actor.name,
    subject: mail.id,
    message: fault,
    payload: { channel, attempt: number, ...(fault !== undefined && { retryAt: due }) },
  });
}
