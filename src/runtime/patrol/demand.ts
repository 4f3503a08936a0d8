import type { View } from "../store/store.ts";
import { escalationLabel, inbox } from "../work/mail.ts";
import { reportPrefix } from "./changes.ts";
import type { Demand } from "./situation.ts";

/** Beyond what a pool could take at once, so that a few tasks which are left lying hide no new one. */
const spare = 20;

/** What waits for an agent. It costs the same however many tasks there are. */
export async function demandOn(view: View, agent: string, poolSize: number): Promise<Demand> {
  const ready = await view.tasks.list({ ready: true, assignee: agent, limit: poolSize + spare });
  const held = await view.tasks.list({ held: true, assignee: agent });
  return {
    ready: ready.map(({ id, claim }) => ({ id, lastHolder: claim?.session ?? null })),
    unread: (await inbox(view, agent)).map(({ id }) => id),
    held: held.flatMap(({ id, claim, updatedAt }) =>
      claim?.session && claim.leaseEnds
        ? [
            {
              id,
              session: claim.session,
              leaseEnds: Date.parse(claim.leaseEnds),
              updatedAt: Date.parse(updatedAt),
            },
          ]
        : [],
    ),
  };
}

/** An agent whose delegate has not finished, or whose question has no answer, is not stalled. */
export async function waitsForOthers({ tasks }: View, agent: string): Promise<boolean> {
  const convoys = await tasks.list({ type: "convoy", status: "unfinished" });
  const questions = await tasks.list({ type: "message", status: "unfinished", labels: [escalationLabel] });
  const ownQuestions = questions.filter(({ title }) => !title.startsWith(reportPrefix));
  return [...convoys, ...ownQuestions].some(({ createdBy }) => createdBy === agent);
}
