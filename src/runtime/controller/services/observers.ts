import type { Team } from "../team.ts";
import { afterEachCommit } from "./on-commit.ts";

/** Fires `team.event` for each event from now on, in order. With no handler it reads nothing. */
export async function feedObservers(team: Team, signal: AbortSignal): Promise<void> {
  const { store } = team;
  let after: number | undefined;
  await afterEachCommit(team, signal, async () => {
    const { registry } = team.config;
    if (!registry.has("team.event")) {
      after = undefined;
      return undefined;
    }
    after ??= await store.read(({ events }) => events.latestSeq());
    for await (const page of store.events({ after })) {
      for (const event of page) {
        if (signal.aborted || registry !== team.config.registry) return undefined;
        await registry.fire("team.event", event, ({ message }) => team.log(message));
        after = event.seq;
      }
    }
    return undefined;
  });
}
