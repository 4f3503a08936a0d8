// What the store keeps of sessions, so that no restart of the controller forgets a backoff or a quarantine.
import type { Activity, Conversation, Manner, Which } from "../runner/commands.ts";
import type { RecordKind } from "../store/records.ts";
import type { View } from "../store/store.ts";

export interface SessionRecord extends Which, Manner {
  id: string;
  startedAt: string;
  /** Of the part of the roster that it was started from. */
  fingerprint: string;
  /** What its screen last showed, if that keeps it from working. */
  hindrance?: Extract<Activity, "asking" | "limited"> | undefined;
  /** When its stall was reported. */
  stalledAt?: string | undefined;
}

/** One agent on one host. */
export interface Standing {
  agent: string;
  /** Null when the store is one controller's alone. */
  host: string | null;
  /** Each is recorded before it starts, and until its end is. */
  sessions: SessionRecord[];
  /** By slot. */
  conversations: Record<string, Conversation>;
  /** Bad ends in a row. */
  failures: number;
  /** Why no session starts. Without `until`, it lasts until a person resumes the agent. */
  hold?: { kind: "backoff" | "limited" | "quarantined"; reason: string; until?: string } | undefined;
  /** Its last session ended of itself, so the next waits for work. */
  asleep?: boolean | undefined;
  /** What is missing for a session to start. */
  unavailable?: string | undefined;
  /** Why its sessions cannot be seen. */
  unknown?: string | undefined;
}

export const standings: RecordKind<Standing> = { name: "standing" };
/** By agent, for every host. */
export const suspensions: RecordKind<{ by: string; at: string; reason: string | null }> = {
  name: "suspension",
};
export const lastLife: RecordKind<number> = { name: "last-life" };

export function standingKey({ agent, host }: Pick<Standing, "agent" | "host">): string {
  return host === null ? agent : `${agent}@${host}`;
}

export async function standingOf({ records }: View, agent: string, host: string | null): Promise<Standing> {
  const found = await records.get(standings, standingKey({ agent, host }));
  return found ?? { agent, host, sessions: [], conversations: {}, failures: 0 };
}

export function withSession(standing: Standing, id: string, change: Partial<SessionRecord>): Standing {
  return { ...standing, sessions: standing.sessions.map((it) => (it.id === id ? { ...it, ...change } : it)) };
}
