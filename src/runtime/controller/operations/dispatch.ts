import * as z from "zod";
import type { Actor, Work } from "../../work/context.ts";
import { escalate } from "../../work/escalate.ts";
import { once } from "../../work/once.ts";
import { sling } from "../../work/sling.ts";
import * as field from "../fields.ts";
import { operation } from "../operation.ts";
import type { Team } from "../team.ts";

class Rehearsed<T> extends Error {
  readonly result: T;

  constructor(result: T) {
    super("a dry run");
    this.result = result;
  }
}

/** Does all of it and rolls it back, so a dry run cannot differ from a real one. */
function rehearse<T>(team: Team, actor: Actor, act: (work: Work) => Promise<T>): Promise<T> {
  return team
    .work(actor, async (work) => Promise.reject(new Rehearsed(await act(work))))
    .catch((thrown) => (thrown instanceof Rehearsed ? thrown.result : Promise.reject(thrown)));
}

export const dispatchOperations = {
  sling: operation({
    input: z.strictObject({
      target: field.name.describe("A name or key of your delegation map."),
      work: field.words.describe("What to do, in full; or the id of a task or convoy."),
      priority: field.priority.optional().describe("For a new task: 0 is the most urgent, and 4 the least."),
      convoy: z.boolean().optional().describe("False to make no convoy, and so to hear nothing of the end."),
      key: field.name
        .optional()
        .describe("A request with a key takes effect once, however often it is sent."),
      dryRun: z.boolean().optional(),
    }),
    run({ team, actor }, { key, dryRun, ...request }) {
      const act = (work: Work): ReturnType<typeof sling> =>
        key === undefined ? sling(work, request) : once(work, key, request, () => sling(work, request));
      return dryRun ? rehearse(team, actor, act) : team.work(actor, act);
    },
  }),

  escalate: operation({
    input: z.strictObject({
      message: field.words.describe("What you need decided, and what you have tried."),
      task: field.name.optional().describe("The id of the task that it is about."),
      forward: field.name.optional().describe("The id of an escalation of which you pass the history on."),
    }),
    run: ({ team, actor }, escalation) => team.work(actor, (work) => escalate(work, escalation)),
  }),
};
