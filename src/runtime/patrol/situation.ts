// All that the planner knows of one agent, and what it may decide. Times are in milliseconds.
import type { Sighting } from "../runner/commands.ts";
import type { SessionRecord, Standing } from "./standing.ts";

export const second = 1000;
export const minute = 60 * second;

export interface Wanted {
  min: number;
  max: number;
  fingerprint: string;
}

export interface Demand {
  /** The most urgent of the agent's ready tasks, each with the session that last held it. */
  ready: { id: string; lastHolder: string | null }[];
  unread: string[];
  held: { id: string; session: string; leaseEnds: number; updatedAt: number }[];
}

/** What is known of a session and is not worth a write. Losing it costs one nudge too many. */
export interface Memory {
  /** What it has been nudged about. */
  told: readonly string[];
  nudgedAt?: number | undefined;
  /** Nudges since it last called. */
  unanswered: number;
  /** Claims that it has given up since it last closed a task. */
  releases: number;
  heardAt?: number | undefined;
  /** When it last changed a task or a mail. */
  progressAt?: number | undefined;
  /** The tasks and mail that waited when it was started. */
  startedFor: readonly string[];
  hasClosed?: true;
  /** Since when it has had something to do, and no excuse. */
  owingSince?: number | undefined;
  /** When this controller first saw it running. */
  seenAt?: number | undefined;
  lookedAt?: number | undefined;
  /** Its screen has shown that it is up. */
  wasReady: boolean;
  /** It was busy, and is left alone until then. */
  deferredUntil: number;
  deferrals: number;
}

export function blankMemory(): Memory {
  return {
    told: [],
    startedFor: [],
    unanswered: 0,
    releases: 0,
    wasReady: false,
    deferredUntil: 0,
    deferrals: 0,
  };
}

export interface Situation {
  now: number;
  /** Undefined for an agent that is to have no session here. */
  wanted: Wanted | undefined;
  /** Why its sessions must end at once, whatever they hold. */
  halt: string | undefined;
  /** A person has asked for a session. */
  woken: boolean;
  /** After a start was not possible. */
  notBefore: number;
  stallMs: number | undefined;
  standing: Standing;
  sightings: readonly Sighting[];
  demand: Demand;
  memory(id: string): Memory;
}

export type Action =
  | { do: "adopt"; sighting: Sighting }
  | { do: "clear"; sighting: Sighting }
  | { do: "bury"; session: SessionRecord; exitCode: number | null }
  | { do: "stop"; session: SessionRecord; reason: string; onlyIfIdle: boolean }
  | { do: "start"; slot: number }
  | { do: "nudge"; session: SessionRecord; about: string[] }
  | { do: "look" | "renew" | "stall" | "recover"; session: SessionRecord };

/** An action, and when it is due. */
export type Intent = Action & { at: number };

export function doubling(first: number, times: number, most: number): number {
  return Math.min(most, first * 2 ** Math.max(0, times));
}
