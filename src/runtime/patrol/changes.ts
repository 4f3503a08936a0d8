// The patrol's transactions: each changes a standing together with its claims, its events and its report.
import { quote } from "../../roster/text.ts";
import type { Conversation, Manner, Which } from "../runner/commands.ts";
import { sessionId, slotName } from "../sessions/names.ts";
import { releaseSession } from "../work/claims.ts";
import type { Work } from "../work/context.ts";
import { isAgent } from "../work/delegation.ts";
import { escalateFor } from "../work/escalate.ts";
import type { Verdict } from "./ending.ts";
import {
  lastLife,
  type SessionRecord,
  type Standing,
  standingKey,
  standings,
  suspensions,
  withSession,
} from "./standing.ts";

/** A report goes up in the agent's name, and this tells it from the agent's own words. */
export const reportPrefix = "Health patrol: ";

export function save({ records }: Work, standing: Standing): Promise<void> {
  return records.put(standings, standingKey(standing), standing);
}

export function announce(
  work: Work,
  { agent, host }: Standing,
  happening: string,
  session?: string,
  message?: string,
): void {
  const payload = { session, host: host ?? undefined };
  work.record({ type: `session.${happening}`, actor: work.actor.name, subject: agent, message, payload });
}

export async function report(work: Work, agent: string, message: string, task?: string): Promise<void> {
  if (isAgent(work.roster, agent)) await escalateFor(work, agent, { message: reportPrefix + message, task });
}

export async function addSession(
  work: Work,
  standing: Standing,
  happening: "started" | "adopted",
  given: Which & Manner & { fingerprint: string },
): Promise<Standing> {
  const session = { ...given, id: sessionId({ ...given, agent: standing.agent }), startedAt: work.now };
  announce(work, standing, happening, session.id);
  return {
    ...standing,
    sessions: [...standing.sessions, session].sort((left, right) => left.slot - right.slot),
  };
}

/** Records a session that is about to start. */
export async function beginSession(
  work: Work,
  before: Standing,
  given: Manner & { slot: number; fingerprint: string },
  conversation: Conversation,
): Promise<Standing> {
  const life = ((await work.records.get(lastLife, "")) ?? 0) + 1;
  await work.records.put(lastLife, "", life);
  const conversations = { ...before.conversations, [given.slot]: conversation };
  const standing = { ...before, conversations, hold: undefined, asleep: undefined, unavailable: undefined };
  return addSession(work, standing, "started", { ...given, life });
}

/** The session's claims end with it. Nothing else of its work is touched. */
export async function endSession(
  work: Work,
  before: Standing,
  session: SessionRecord,
  verdict: Verdict,
): Promise<Standing> {
  const { standing, happening, reason } = verdict;
  const held = await releaseSession(work, session.id, `session ${happening}`);
  // The reason for a crash quotes the agent's screen, and colleagues may read the log.
  announce(work, standing, happening, session.id, happening === "stopped" ? reason : undefined);
  if (standing.hold?.kind === "quarantined" && before.hold?.kind !== "quarantined") {
    const { agent, failures } = standing;
    announce(work, standing, "quarantined", session.id);
    const lines = [
      `${quote(agent)} is quarantined after ${failures} failed session${failures === 1 ? "" : "s"} in a row`,
      `The last was ${session.id}, and ${reason}`,
      `Its tasks and mail are kept. An operator ends the quarantine with \`roster resume ${agent}\`.`,
    ];
    await report(work, agent, lines.join("\n"), held[0]?.id);
  }
  return standing;
}

export async function reportStall(
  work: Work,
  standing: Standing,
  session: SessionRecord,
  minutes: number,
): Promise<Standing> {
  const [held] = await work.tasks.list({ held: { session: session.id }, limit: 1 });
  const name = slotName({ agent: standing.agent, slot: session.slot });
  const lines = [
    `${quote(name)} has made no progress for ${minutes} minute${minutes === 1 ? "" : "s"}`,
    held === undefined
      ? "It has not taken up the work that waits for it."
      : `It holds ${held.id}: ${held.title}`,
    `An operator sees its screen with \`roster peek ${name}\`.`,
  ];
  announce(work, standing, "stalled", session.id);
  await report(work, standing.agent, lines.join("\n"), held?.id);
  return withSession(standing, session.id, { stalledAt: work.now });
}

/** Returns whether that changed anything. */
export async function suspend(work: Work, agent: string, reason: string | null): Promise<boolean> {
  if ((await work.records.get(suspensions, agent)) !== undefined) return false;
  await work.records.put(suspensions, agent, { by: work.actor.name, at: work.now, reason });
  work.record({
    type: "session.suspended",
    actor: work.actor.name,
    subject: agent,
    message: reason ?? undefined,
  });
  // Its work would otherwise wait, and nobody know.
  if (work.actor.name === agent) {
    const how = `Its tasks and mail wait until an operator runs \`roster resume ${agent}\`.`;
    await report(
      work,
      agent,
      [`${quote(agent)} has suspended itself`, reason, how].filter(Boolean).join("\n"),
    );
  }
  return true;
}

/** Ends a suspension, and every host's quarantine or wait. Returns whether there was any. */
export async function resume(work: Work, agent: string): Promise<boolean> {
  const wasSuspended = (await work.records.get(suspensions, agent)) !== undefined;
  const held = [...(await work.records.all(standings)).values()].filter(
    (it) => it.agent === agent && it.hold,
  );
  if (!wasSuspended && held.length === 0) return false;
  await work.records.remove(suspensions, agent);
  for (const standing of held) await save(work, { ...standing, hold: undefined, failures: 0 });
  work.record({ type: "session.resumed", actor: work.actor.name, subject: agent });
  return true;
}
