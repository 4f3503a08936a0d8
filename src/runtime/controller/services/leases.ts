import { pause } from "../../../files/pause.ts";
import { releaseExpired } from "../../work/claims.ts";
import { controllerActor } from "../../work/context.ts";
import type { Team } from "../team.ts";

const everyMs = 1000;

/** Makes a task ready again when its lease has ended. It looks before it writes, so an idle team touches no disk. */
export async function releaseLeases(team: Team, signal: AbortSignal): Promise<void> {
  const { store } = team;
  do {
    const leaseEndedBy = store.clock().toISOString();
    const ended = await store.read(({ tasks }) => tasks.list({ leaseEndedBy, limit: 1 }));
    if (ended.length > 0) await team.work(controllerActor, releaseExpired);
  } while (await pause(everyMs, signal));
}
