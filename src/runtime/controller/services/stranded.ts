import { pause } from "../../../files/pause.ts";
import { reportStranded, strandedEscalations } from "../../patrol/stranded.ts";
import { controllerActor } from "../../work/context.ts";
import type { Team } from "../team.ts";

const followed = ["escalation.raised", "session.*", "config.reloaded"];
const everyMs = 1000;

/** Reports escalations that nobody will see. It reads the store only after an event, or when one has waited long enough. */
export async function watchEscalations(team: Team, signal: AbortSignal): Promise<void> {
  const { store } = team;
  const failed = new AbortController();
  const running = AbortSignal.any([signal, failed.signal]);
  const after = await store.read(({ events }) => events.latestSeq());
  let dueAt = 0;

  const follow = async (): Promise<void> => {
    for await (const _ of store.events({ types: followed, after }, running)) dueAt = 0;
  };
  const check = async (): Promise<void> => {
    do {
      const now = store.clock().getTime();
      if (dueAt > now) continue;
      dueAt = Infinity;
      const stranded = await store.read((view) => strandedEscalations(view, team.config.roster));
      dueAt = stranded.reduce((soonest, { due }) => Math.min(soonest, due), dueAt);
      if (stranded.some(({ due }) => due <= now)) await team.work(controllerActor, reportStranded);
    } while (await pause(everyMs, running));
  };
  await Promise.all([follow(), check()]).finally(() => failed.abort());
}
