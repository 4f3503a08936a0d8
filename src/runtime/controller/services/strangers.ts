import { controllerActor } from "../../work/context.ts";
import { hasStrangers, settleStrangers } from "../../work/strangers.ts";
import type { Team } from "../team.ts";

/** Looks at the start and after each reload of this controller. Another host's may have a newer roster. */
export async function watchStrangers(team: Team, signal: AbortSignal): Promise<void> {
  const { store } = team;
  const after = await store.read(({ events }) => events.latestSeq());
  let seen: Team["config"] | undefined;
  const look = async (): Promise<void> => {
    const { config } = team;
    if (config === seen) return;
    seen = config;
    if (await store.read((view) => hasStrangers(view, config.roster)))
      await team.work(controllerActor, settleStrangers);
  };
  await look();
  for await (const _ of store.events({ types: ["config.reloaded"], after }, signal)) await look();
}
