import * as z from "zod";
import { refuse } from "../../../roster/finding.ts";
import { quote } from "../../../roster/text.ts";
import * as field from "../../protocol/fields.ts";
import type { Actor, Work } from "../../work/context.ts";
import { escalate } from "../../work/escalate.ts";
import { once } from "../../work/once.ts";
import { type Slung, sling } from "../../work/sling.ts";
import { type SlungFormula, slingFormula } from "../../work/workflows/pour.ts";
import { operation } from "../operation.ts";
import { type Team, workflowsOf } from "../team.ts";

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

const key = field.name
  .optional()
  .describe("A request with a key takes effect once, however often it is sent.");

export const dispatchOperations = {
  sling: operation({
    input: z.strictObject({
      target: field.name.describe("A name or key of your delegation map."),
      work: field.words.describe("What to do, in full; or the id of a task or convoy."),
      priority: field.priority.optional().describe("For a new task: 0 is the most urgent, and 4 the least."),
      convoy: z.boolean().optional().describe("False to make no convoy, and so to hear nothing of the end."),
      formula: z
        .boolean()
        .optional()
        .describe("`work` names a formula. The target, who may be you, hands out its steps."),
      vars: field.metadata.optional().describe("The values of the formula's variables."),
      on: field.name.optional().describe("The id of a task that the formula is to get done."),
      key,
      dryRun: z.boolean().optional(),
    }),
    run({ team, actor }, { key, dryRun, ...request }) {
      if (!request.formula && (request.vars ?? request.on) !== undefined)
        refuse("usage", "`vars` and `on` are for a formula; pass `formula` too");
      if (!request.formula && workflowsOf(team).formulas.has(request.work))
        refuse(
          "usage",
          `${quote(request.work)} is a formula; pass \`--formula\` to start it, or describe the task in more words`,
        );
      const send = (work: Work): Promise<Slung & Partial<SlungFormula>> =>
        request.formula ? slingFormula(work, workflowsOf(team), request) : sling(work, request);
      const act: typeof send = (work) =>
        key === undefined ? send(work) : once(work, key, request, () => send(work));
      return dryRun ? rehearse(team, actor, act) : team.work(actor, act);
    },
  }),

  escalate: operation({
    input: z.strictObject({
      message: field.words.describe("What you need decided, and what you have tried."),
      task: field.name.optional().describe("The id of the task that it is about."),
      forward: field.name.optional().describe("The id of an escalation of which you pass the history on."),
      key,
    }),
    run: ({ team, actor }, { key, ...request }) =>
      team.work(actor, (work) =>
        key === undefined ? escalate(work, request) : once(work, key, request, () => escalate(work, request)),
      ),
  }),
};
