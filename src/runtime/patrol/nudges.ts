// Who is to hear of what, and when. Pure.
import { doubling, type Intent, minute, type Situation, second } from "./situation.ts";
import type { SessionRecord } from "./standing.ts";

export const rateLimitWaitMs = 5 * minute;

export function heldBy({ demand }: Situation, { id }: SessionRecord): Situation["demand"]["held"] {
  return demand.held.filter(({ session }) => session === id);
}

/** For each session, keys for what it should know. A key that it has not been told is news. */
export function concerns(situation: Situation, sessions: readonly SessionRecord[]): Map<string, string[]> {
  const { demand, wanted } = situation;
  const free = sessions.filter((it) => heldBy(situation, it).length === 0);
  const all = new Map(sessions.map(({ id }) => [id, [] as string[]]));
  const add = (session: SessionRecord | undefined, keys: readonly string[]): void => {
    all.get(session?.id ?? "")?.push(...keys);
  };
  const ready = demand.ready.map(({ id }) => id);

  for (const session of free.slice(0, ready.length)) add(session, ready);
  // One that holds a task may only be waiting for a colleague.
  const isFull = free.length === 0 && sessions.length >= (wanted?.max ?? 0);
  if (isFull)
    add(
      sessions[0],
      ready.map((id) => `also ${id}`),
    );
  // Any member of a pool may be waiting for an answer.
  const holders = sessions.filter((it) => !free.includes(it));
  for (const session of holders.length > 0 ? holders : free.slice(0, 1)) add(session, demand.unread);
  return all;
}

export function nudgeFor(situation: Situation, session: SessionRecord, about: string[]): Intent[] {
  const { told, nudgedAt, unanswered, releases, deferredUntil } = situation.memory(session.id);
  const at = (time: number): Intent[] => [{ do: "nudge", session, about, at: Math.max(time, deferredUntil) }];
  // A turn that a limit cut short does not go on by itself.
  if (session.hindrance === "limited")
    return about.length + heldBy(situation, session).length > 0 ? at(0) : [];
  if (about.length === 0) return [];
  if (nudgedAt === undefined) return at(0);
  const news = about.filter((key) => !told.includes(key));
  const after = (times: number): Intent[] => at(nudgedAt + doubling(15 * second, times - 1, 30 * minute));
  if (unanswered > 0) return after(news.length > 0 ? 1 : unanswered);
  if (news.length === 0) return [];
  // Otherwise a session that keeps giving a task up would be sent back to it without a pause.
  const wasIts = (key: string): boolean =>
    situation.demand.ready.some(({ id, lastHolder }) => id === key && lastHolder === session.id);
  return releases > 0 && news.every(wasIts) ? after(releases) : at(0);
}
