// What the end of a session means for its agent. Pure.
import { redact } from "../../roster/secret-text.ts";
import type { Look } from "../runner/commands.ts";
import { rateLimitWaitMs } from "./nudges.ts";
import { doubling, type Memory, minute, second } from "./situation.ts";
import type { SessionRecord, Standing } from "./standing.ts";

export interface Ending {
  now: number;
  session: SessionRecord;
  exitCode: number | null;
  look: Look | undefined;
  memory: Memory;
  /** It leaves a claim, ready work or unread mail. */
  leavesWork: boolean;
  maxRestarts: number;
}

export interface Verdict {
  standing: Standing;
  happening: "stopped" | "limited" | "crashed";
  reason: string;
}

/** A session that has lasted this long did not fail for the reason that the one before it did. */
const steadyAfterMs = 10 * minute;

export function without(standing: Standing, { id }: SessionRecord): Standing {
  return { ...standing, sessions: standing.sessions.filter((it) => it.id !== id) };
}

function describe({ exitCode, look }: Ending): string {
  const lastWords = redact(look?.screen ?? "")
    .split("\n")
    .slice(-3)
    .join(" ")
    .replace(/\s+/g, " ")
    .trim()
    .slice(-400);
  const how =
    exitCode === null
      ? "it was killed"
      : exitCode === 0
        ? "it ended with its work undone"
        : `it exited with ${exitCode}`;
  return lastWords === "" ? how : `${how}: ${lastWords}`;
}

/** `reason` is for a session that did not end of itself. */
export function failed(before: Standing, ending: Ending, reason = describe(ending)): Verdict {
  const { now, session, exitCode, memory, maxRestarts } = ending;
  const wasSteady = now - Date.parse(session.startedAt) >= steadyAfterMs && session.stalledAt === undefined;
  const failures = wasSteady || (session.stalledAt && memory.progressAt) ? 1 : before.failures + 1;
  const until = new Date(now + doubling(second, 2 * (failures - 1), 5 * minute)).toISOString();
  const isQuarantined = failures > maxRestarts || before.hold?.kind === "quarantined";
  const hold: Standing["hold"] = isQuarantined
    ? { kind: "quarantined", reason }
    : { kind: "backoff", reason, until };
  // Resuming a conversation that the harness has lost would fail for ever.
  const { [session.slot]: _, ...others } = before.conversations;
  const isFailedWake = exitCode !== null && exitCode < 128 && memory.heardAt === undefined;
  const conversations = isFailedWake ? others : before.conversations;
  return {
    standing: { ...without(before, session), failures, hold, conversations },
    happening: "crashed",
    reason,
  };
}

export function judge(before: Standing, ending: Ending): Verdict {
  const { now, session, exitCode, look, memory, leavesWork } = ending;
  const standing = without(before, session);
  if (exitCode === null && memory.seenAt === undefined) {
    return { standing, happening: "stopped", reason: "it ended while no controller was watching" };
  }
  if (look?.activity === "limited" && before.hold?.kind !== "quarantined") {
    const [reason, until] = [describe(ending), new Date(now + rateLimitWaitMs).toISOString()];
    return {
      standing: { ...standing, hold: { kind: "limited", reason, until } },
      happening: "limited",
      reason,
    };
  }
  if (exitCode === 0 && (!leavesWork || memory.progressAt !== undefined)) {
    return {
      standing: { ...standing, failures: 0, asleep: true },
      happening: "stopped",
      reason: "it finished",
    };
  }
  return failed(before, ending);
}
