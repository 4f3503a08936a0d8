// Who is to hear of what, and when. Pure.
import { doubling, type Intent, minute, type Situation, second } from "./situation.ts";
import type { SessionRecord } from "./standing.ts";

/** All that is ever typed unasked. The content is in the store, where it can be neither lost nor doubled. */
export const nudgeText = "You have work waiting. Check your roster inbox and tasks.";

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
  const readyFor = (session: SessionRecord | undefined): string[] =>
    demand.ready.filter(({ lastHolder }) => lastHolder !== session?.id).map(({ id }) => id);

  for (const session of free.slice(0, demand.ready.length)) add(session, readyFor(session));
  // One that holds a task may only be waiting for a colleague.
  const isFull = free.length === 0 && sessions.length >= (wanted?.max ?? 0);
  if (isFull)
    add(
      sessions[0],
      readyFor(sessions[0]).map((id) => `also ${id}`),
    );
  // Any member of a pool may be waiting for an answer.
  const holders = sessions.filter((it) => !free.includes(it));
  for (const session of holders.length > 0 ? holders : free.slice(0, 1)) add(session, demand.unread);
  return all;
}

export function nudgeFor(situation: Situation, session: SessionRecord, about: string[]): Intent[] {
  const { told, nudgedAt, unanswered, deferredUntil } = situation.memory(session.id);
  const at = (time: number): Intent[] => [{ do: "nudge", session, about, at: Math.max(time, deferredUntil) }];
  // A turn that a limit cut short does not go on by itself.
  if (session.hindrance === "limited")
    return about.length + heldBy(situation, session).length > 0 ? at(0) : [];
  if (about.length === 0) return [];
  if (nudgedAt === undefined) return at(0);
  const isNews = about.some((key) => !told.includes(key));
  if (unanswered === 0) return isNews ? at(0) : [];
  return at(nudgedAt + doubling(15 * second, isNews ? 0 : unanswered - 1, 30 * minute));
}
