import { pause } from "../../../files/pause.ts";
import { retentionDefaults } from "../../../roster/schema/runtime.ts";
import { forgetAnswers } from "../../work/once.ts";
import type { Team } from "../team.ts";

const hourMs = 3_600_000;
const batch = 2000;

/** Deletes old events, in batches between which requests are served. Tasks and mail are kept. */
export async function enforceRetention(team: Team, signal: AbortSignal): Promise<void> {
  const { store } = team;
  const daysAgo = (days: number): string =>
    new Date(Math.max(0, store.clock().getTime() - days * 24 * hourMs)).toISOString();
  do {
    const { eventDays, auditDays } = { ...retentionDefaults, ...team.config.settings.retention };
    for (const [tier, days] of [
      ["critical", eventDays],
      ["audit", auditDays],
    ] as const) {
      let pruned = batch;
      while (pruned === batch && !signal.aborted) {
        pruned = await store.write(({ events }) => events.prune(tier, daysAgo(days), batch), {
          concurrent: true,
        });
      }
    }
    await store.write((change) => forgetAnswers(change, daysAgo(eventDays)));
  } while (await pause(hourMs, signal));
}
