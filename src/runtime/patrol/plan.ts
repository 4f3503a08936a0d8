// From what is and what is wanted of one agent, to what to do about it and when. Pure.
import type { Which } from "../runner/commands.ts";
import { concerns, heldBy, nudgeFor } from "./nudges.ts";
import { type Intent, minute, type Situation, second } from "./situation.ts";
import type { SessionRecord } from "./standing.ts";

const renewWithinMs = 15 * minute;
const drainAfterMs = minute;
const lookEveryMs = 30 * second;

function isSame(left: Which, right: Which): boolean {
  return left.slot === right.slot && left.life === right.life;
}

/** Makes the records agree with what runs. It ends nothing that is alive. */
function reconcile({ standing: { sessions }, sightings }: Situation): Intent[] {
  const strangers = sightings.filter((it) => !sessions.some((session) => isSame(session, it)));
  return [
    ...strangers.map((sighting): Intent => ({ do: sighting.running ? "adopt" : "clear", sighting, at: 0 })),
    ...sessions.flatMap((session): Intent[] => {
      const sighting = sightings.find((it) => isSame(it, session));
      return sighting?.running ? [] : [{ do: "bury", session, exitCode: sighting?.exitCode ?? null, at: 0 }];
    }),
  ];
}

function sizeWanted(situation: Situation): number {
  const { wanted, standing, demand, woken } = situation;
  if (wanted === undefined) return 0;
  const holders = standing.sessions.filter((it) => heldBy(situation, it).length > 0).length;
  const forMail = demand.unread.length > 0 || woken ? 1 : 0;
  const least = standing.asleep ? 0 : wanted.min;
  return Math.min(wanted.max, Math.max(least, forMail, holders + demand.ready.length));
}

function starts(situation: Situation): Intent[] {
  const { sessions, hold } = situation.standing;
  if (hold !== undefined && hold.until === undefined) return [];
  const at = Math.max(situation.notBefore, hold?.until === undefined ? 0 : Date.parse(hold.until));
  if (sessions.length >= sizeWanted(situation)) return [];
  let slot = 1;
  while (sessions.some((it) => it.slot === slot)) slot++;
  return [{ do: "start", slot, at }];
}

/** A session that holds a claim is neither surplus nor out of date until it lets go. */
function retirements(situation: Situation): Intent[] {
  const { wanted, standing, memory } = situation;
  const free = standing.sessions.filter((it) => heldBy(situation, it).length === 0);
  const surplus = standing.sessions.length - Math.max(sizeWanted(situation), wanted?.min ?? 0);
  return free.toReversed().flatMap((session, index): Intent[] => {
    const { heardAt = 0, nudgedAt = 0, seenAt = 0, deferredUntil } = memory(session.id);
    const stop = (reason: string, at: number): Intent[] => [
      { do: "stop", session, reason, onlyIfIdle: true, at: Math.max(at, deferredUntil) },
    ];
    if (session.fingerprint !== wanted?.fingerprint) return stop("the roster has changed", 0);
    return index < surplus
      ? stop("there is no work for it", Math.max(heardAt, nudgedAt, seenAt) + drainAfterMs)
      : [];
  });
}

/** Progress is a change in the store. Output is none, since a spinner makes that too. */
function stalls(situation: Situation, session: SessionRecord): Intent[] {
  const { owingSince, progressAt = 0 } = situation.memory(session.id);
  const progress = Math.max(progressAt, ...heldBy(situation, session).map(({ updatedAt }) => updatedAt));
  if (session.stalledAt !== undefined) {
    const isOver = owingSince === undefined || progress > Date.parse(session.stalledAt);
    return isOver ? [{ do: "recover", session, at: 0 }] : [];
  }
  if (situation.stallMs === undefined || owingSince === undefined || session.hindrance === "limited")
    return [];
  return [{ do: "stall", session, at: Math.max(owingSince, progress) + situation.stallMs }];
}

function upkeep(situation: Situation, session: SessionRecord): Intent[] {
  const { wasReady, lookedAt = 0, deferredUntil } = situation.memory(session.id);
  const held = heldBy(situation, session);
  const renewal = Math.min(...held.map(({ leaseEnds }) => leaseEnds - renewWithinMs));
  // A session with nothing to do is not looked at, so an idle team runs no program.
  const isUnsettled = !wasReady || session.hindrance === "asking";
  const isWatched = held.length > 0 || session.hindrance === "limited";
  const look = isUnsettled ? deferredUntil : isWatched ? lookedAt + lookEveryMs : Infinity;
  return [
    { do: "renew", session, at: renewal },
    { do: "look", session, at: look },
  ];
}

/** Whether the session has something to do. */
export function owes(situation: Situation, session: SessionRecord): boolean {
  const { demand, standing } = situation;
  const isFirst = standing.sessions.find((it) => heldBy(situation, it).length === 0) === session;
  return heldBy(situation, session).length > 0 || (isFirst && demand.ready.length + demand.unread.length > 0);
}

/** In the order in which to do those that are due together. */
export function plan(situation: Situation): Intent[] {
  const { standing, halt } = situation;
  const repairs = reconcile(situation);
  if (repairs.length > 0) return repairs;
  if (halt !== undefined) {
    return standing.sessions.map((session) => ({
      do: "stop",
      session,
      reason: halt,
      onlyIfIdle: false,
      at: 0,
    }));
  }
  const about = concerns(situation, standing.sessions);
  return [
    ...retirements(situation),
    ...starts(situation),
    ...standing.sessions.flatMap((session) => [
      ...stalls(situation, session),
      ...nudgeFor(situation, session, about.get(session.id) ?? []),
      ...upkeep(situation, session),
    ]),
  ].filter(({ at }) => at !== Infinity);
}
