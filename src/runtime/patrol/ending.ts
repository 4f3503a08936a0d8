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
  /** The ids of its claims, and of the agent's ready tasks and unread mail. */
  leaves: readonly string[];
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

/** All that it was started for still waits, so the next session may well do the same again. */
function wasInVain({ memory: { startedFor, hasClosed }, leaves }: Ending): boolean {
  return !hasClosed && startedFor.length > 0 && startedFor.every((id) => leaves.includes(id));
}

/** For one that the controller ends. If it did some work, the failures before it are no longer in a row. */
export function dismissed(before: Standing, session: SessionRecord, memory: Memory, reason: string): Verdict {
  const failures = memory.hasClosed && before.hold === undefined ? 0 : before.failures;
  return { standing: { ...without(before, session), failures }, happening: "stopped", reason };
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
  const wasSound = session.stalledAt
    ? memory.progressAt
    : now - Date.parse(session.startedAt) >= steadyAfterMs;
  const failures = wasSound && !wasInVain(ending) ? 1 : before.failures + 1;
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
  const { now, session, exitCode, look, memory, leaves } = ending;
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
  if (exitCode === 0 && (leaves.length === 0 || (memory.progressAt !== undefined && !wasInVain(ending)))) {
    return {
      standing: { ...standing, failures: 0, asleep: true },
      happening: "stopped",
      reason: "it finished",
    };
  }
  return failed(before, ending);
}
