// Carries out what the planner decides. Each action changes what it was planned from, so none is planned twice.

import { randomUUID } from "node:crypto";
import { patrolDefaults } from "../../../../roster/schema/patrol.ts";
import { addSession, announce, beginSession, endSession, reportStall } from "../../../patrol/changes.ts";
import { waitsForOthers } from "../../../patrol/demand.ts";
import { dismissed, type Ending, failed, judge, type Verdict, without } from "../../../patrol/ending.ts";
import { heldBy, rateLimitWaitMs } from "../../../patrol/nudges.ts";
import { type Action, doubling, minute, type Situation, second } from "../../../patrol/situation.ts";
import { type SessionRecord, type Standing, withSession } from "../../../patrol/standing.ts";
import { causeOf } from "../../../runner/causes.ts";
import { type Look, nudgeText, type Sighting } from "../../../runner/commands.ts";
import { slotName } from "../../../sessions/names.ts";
import { renewSession } from "../../../work/claims.ts";
import { controllerActor } from "../../../work/context.ts";
import { isAgent } from "../../../work/delegation.ts";
import type { Post } from "./post.ts";

const retryStartMs = 15 * second;

function withKey(standing: Standing, { slot }: SessionRecord, key: string | null | undefined): Standing {
  return key
    ? { ...standing, conversations: { ...standing.conversations, [slot]: { key, begun: true } } }
    : standing;
}

/** Reads the screen, and notes what keeps the session from working. A session that is not idle is left for a while. */
export async function look(post: Post, standing: Standing, session: SessionRecord): Promise<Look> {
  const seen = await post.runner.look(session);
  const { activity } = seen;
  const memory = post.memory(session.id);
  const longest = activity === "busy" ? 5 * second : minute;
  const wait = activity === "limited" ? rateLimitWaitMs : doubling(250, memory.deferrals / 4, longest);
  const isNewLimit = activity === "limited" && session.hindrance !== "limited";
  memory.lookedAt = post.now;
  memory.wasReady ||= activity !== "starting" && activity !== "asking";
  memory.deferrals = activity === "idle" ? 0 : memory.deferrals + 1;
  if (activity !== "limited" || isNewLimit) memory.deferredUntil = activity === "idle" ? 0 : post.now + wait;
  if (activity === "limited") memory.owingSince &&= post.now;

  // Whatever keeps a harness from its prompt for this long needs a person too.
  const isStuck =
    activity === "starting" && !memory.wasReady && post.now - (memory.seenAt ?? post.now) > minute;
  const hindrance = isStuck
    ? "asking"
    : activity === "asking" || activity === "limited"
      ? activity
      : undefined;
  const key = standing.conversations[session.slot]?.begun ? null : seen.conversation;
  if (hindrance === session.hindrance && key === null) return seen;
  await post.revise((before, work) => {
    if (hindrance !== session.hindrance) announce(work, before, hindrance ?? "recovered", session.id);
    return withKey(withSession(before, session.id, { hindrance }), session, key);
  });
  return seen;
}

export async function type(post: Post, session: SessionRecord, line: string): Promise<void> {
  const conversation = (await post.standing()).conversations[session.slot] ?? { key: "", begun: false };
  await post.runner.nudge({ ...session, line, conversation });
  await post.revise((before, work) => {
    announce(work, before, "nudged", session.id);
    return withKey(before, session, conversation.key);
  });
}

async function nudge(
  post: Post,
  { standing }: Situation,
  session: SessionRecord,
  about: string[],
): Promise<void> {
  const { activity } = await look(post, standing, session);
  const hasWaited = activity === "limited" && session.hindrance === "limited";
  if (activity !== "idle" && !hasWaited) return;
  const memory = post.memory(session.id);
  Object.assign(memory, { told: about, nudgedAt: post.now, unanswered: memory.unanswered + 1 });
  memory.deferredUntil = post.now + (hasWaited ? rateLimitWaitMs : second);
  await type(post, session, nudgeText);
}

function waiting({ demand: { ready, unread } }: Situation): string[] {
  return [...ready.map(({ id }) => id), ...unread];
}

function endingOf(
  post: Post,
  situation: Situation,
  session: SessionRecord,
  exitCode: number | null,
  seen?: Look,
): Ending {
  return {
    now: post.now,
    session,
    exitCode,
    look: seen,
    memory: post.memory(session.id),
    leaves: [...waiting(situation), ...heldBy(situation, session).map(({ id }) => id)],
    maxRestarts: post.team.config.settings.patrol?.maxRestarts ?? patrolDefaults.maxRestarts,
  };
}

async function end(
  post: Post,
  session: SessionRecord,
  verdict: (before: Standing) => Verdict,
): Promise<void> {
  await post.revise((before, work) => endSession(work, before, session, verdict(before)));
  post.memories.delete(session.id);
}

/** Whatever it left running ends before its claims do, so no task is worked on twice. */
async function kill(post: Post, which: Sighting | SessionRecord): Promise<void> {
  await post.runner.stop(which).finally(() => {
    post.sightings = undefined;
  });
}

export async function stop(post: Post, session: SessionRecord, reason: string): Promise<void> {
  const seen = await post.runner.look(session).catch(() => undefined);
  await kill(post, session);
  const memory = post.memory(session.id);
  await end(post, session, (before) =>
    dismissed(withKey(before, session, seen?.conversation), session, memory, reason),
  );
}

/** For sessions that ended with their runner, which will never come back to say so. */
export async function writeOff(post: Post): Promise<void> {
  const reason = "its runner has been removed";
  for (const session of (await post.standing()).sessions)
    await end(post, session, (before) => ({
      standing: without(before, session),
      happening: "stopped",
      reason,
    }));
}

async function bury(
  post: Post,
  situation: Situation,
  session: SessionRecord,
  exitCode: number | null,
): Promise<void> {
  const secrets = post.team.config.roster.agents[post.agent]?.secrets;
  const seen = await post.runner.look({ ...session, secrets }).catch(() => undefined);
  await kill(post, session);
  const ending = endingOf(post, situation, session, exitCode, seen);
  await end(post, session, (before) => judge(withKey(before, session, seen?.conversation), ending));
}

async function start(post: Post, situation: Situation, slot: number): Promise<void> {
  const { wanted, standing } = situation;
  const profile = post.team.runners.profileOf(post.agent);
  const prepared = await post.runner.prepare({ profile }).catch(causeOf);
  if (typeof prepared === "string") {
    post.notBefore = post.now + retryStartMs;
    if (standing.unavailable === prepared) return;
    await post.revise((before, work) => {
      announce(work, before, "unavailable");
      return { ...before, unavailable: prepared };
    });
    return;
  }
  const earlier = standing.conversations[slot];
  const conversation =
    earlier?.begun && prepared.resumes
      ? earlier
      : { key: prepared.takesKey ? randomUUID() : "", begun: false };
  const given = {
    slot,
    harness: profile.harness ?? "generic",
    headless: prepared.headless,
    fingerprint: wanted?.fingerprint ?? "",
  };
  const { sessions } = await post.revise((before, work) => beginSession(work, before, given, conversation));
  const session = sessions.find((it) => it.slot === slot) as SessionRecord;
  Object.assign(post.memory(session.id), { seenAt: post.now, startedFor: waiting(situation) });
  post.woken = false;
  const fault = await post.runner.start({ ...session, profile, conversation }).catch(causeOf);
  post.sightings = undefined;
  // It may have started all the same, and is then adopted.
  if (fault !== null)
    await end(post, session, (before) => failed(before, endingOf(post, situation, session, null), fault));
}

async function adopt(post: Post, { wanted }: Situation, sighting: Sighting): Promise<void> {
  const { roster } = post.team.config;
  const { slot, life } = sighting;
  // A runner may not pass a session off as a colleague's, whose claims would end with it.
  if (!isAgent(roster, post.agent) || (slot > 1 && isAgent(roster, slotName({ agent: post.agent, slot })))) {
    return kill(post, sighting);
  }
  const profile = post.team.runners.profileOf(post.agent);
  const { headless } = await post.runner.prepare({ profile }).catch(() => ({ headless: false }));
  const given = {
    slot,
    life,
    harness: profile.harness ?? "generic",
    headless,
    fingerprint: wanted?.fingerprint ?? "",
  };
  await post.revise((before, work) => addSession(work, before, "adopted", given));
}

async function stall(post: Post, situation: Situation, session: SessionRecord): Promise<void> {
  const { team, agent } = post;
  const { activity } = await look(post, situation.standing, session);
  if (activity === "limited" || (await team.store.read((view) => waitsForOthers(view, agent)))) {
    post.memory(session.id).owingSince = post.now;
    return;
  }
  const minutes = Math.round((situation.stallMs ?? 0) / minute);
  await post.revise((before, work) => reportStall(work, before, session, minutes));
  if (!team.config.settings.patrol?.restartStalled) return;
  await kill(post, session);
  const ending = endingOf(post, situation, { ...session, stalledAt: new Date(post.now).toISOString() }, null);
  await end(post, session, (before) => failed(before, ending, "it made no progress"));
}

async function renew(post: Post, session: SessionRecord): Promise<void> {
  post.sightings = post.runner.list({});
  const isAlive = (await post.sightings).some(({ life, running }) => life === session.life && running);
  if (isAlive)
    await post.team.work(controllerActor, (work) => renewSession(work, session.id), { concurrent: true });
}

export async function perform(post: Post, situation: Situation, action: Action): Promise<unknown> {
  const { standing } = situation;
  switch (action.do) {
    case "adopt":
      return adopt(post, situation, action.sighting);
    case "clear":
      return kill(post, action.sighting);
    case "bury":
      return bury(post, situation, action.session, action.exitCode);
    case "start":
      return start(post, situation, action.slot);
    case "stop": {
      const isBusy = action.onlyIfIdle && (await look(post, standing, action.session)).activity === "busy";
      return isBusy || stop(post, action.session, action.reason);
    }
    case "nudge":
      return nudge(post, situation, action.session, action.about);
    case "look":
      return look(post, standing, action.session);
    case "renew":
      return renew(post, action.session);
    case "stall":
      return stall(post, situation, action.session);
    case "recover":
      return post.revise((before, work) => {
        announce(work, before, "recovered", action.session.id);
        return withSession(before, action.session.id, { stalledAt: undefined });
      });
  }
}
