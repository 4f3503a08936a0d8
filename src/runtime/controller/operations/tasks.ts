import * as z from "zod";
import { refuse } from "../../../roster/finding.ts";
import { memberName } from "../../../roster/text.ts";
import { type Dependency, outcomes, statuses } from "../../store/task.ts";
import { claimTask, releaseTask } from "../../work/claims.ts";
import { closeTask, reopenTask } from "../../work/close.ts";
import { createTask, taskNamed, updateTask } from "../../work/tasks.ts";
import * as field from "../fields.ts";
import { operation } from "../operation.ts";

const id = field.name.describe("The task's id.");
const claim = field.count.optional().describe("The number of your claim, to be refused if it has ended.");
const byId = z.strictObject({ id });

const details = {
  description: field.text.optional(),
  priority: field.priority.optional().describe("0 is the most urgent, and 4 the least."),
  labels: field.names.optional().describe("Labels to add."),
  metadata: field.metadata.optional(),
  needs: field.names.optional().describe("The ids of tasks that must close first."),
  tracks: field.names.optional().describe("For a convoy, the ids of its tasks."),
};

function edges(needs: readonly string[] = [], tracks: readonly string[] = []): Dependency[] {
  const of = (type: string, ids: readonly string[]): Dependency[] =>
    [...new Set(ids)].map((on) => ({ on, type }));
  return [...of("blocks", needs), ...of("tracks", tracks)];
}

export const taskOperations = {
  "task.create": operation({
    input: z.strictObject({
      title: field.title,
      ...details,
      type: field.name.optional(),
      assignee: field.name.optional().describe("Yourself, or a name or key of your delegation map."),
      parent: field.name.optional(),
    }),
    run: ({ team, actor }, { needs, tracks, ...draft }) =>
      team.work(actor, (work) => createTask(work, { ...draft, dependencies: edges(needs, tracks) })),
  }),

  "task.show": operation({
    input: byId,
    run: ({ team }, args) => team.store.read((view) => taskNamed(view, args.id)),
  }),

  "task.list": operation({
    input: z.strictObject({
      status: z
        .enum([...statuses, "all"])
        .optional()
        .describe("By default, whatever is not closed."),
      type: field.name.optional().describe("By default, work: no convoys or molecules."),
      assignee: field.name.optional(),
      parent: field.name.optional(),
      labels: field.names.max(20).optional(),
      ready: z.boolean().optional().describe("Only open tasks that nothing blocks, most urgent first."),
      blocked: z.boolean().optional(),
      limit: field.count.optional(),
    }),
    async run({ team }, { status, assignee, ...query }) {
      if (query.type === "message") refuse("task", "mail is not listed with tasks; see `roster mail inbox`");
      return team.store.read(({ tasks }) =>
        tasks.list({
          ...query,
          assignee: assignee && memberName(assignee),
          status: status === "all" || query.ready ? undefined : (status ?? "unfinished"),
          workOnly: query.type === undefined,
        }),
      );
    },
  }),

  "task.update": operation({
    input: z.strictObject({
      id,
      title: field.title.optional(),
      ...details,
      assignee: field.name.nullable().optional(),
      parent: field.name.nullable().optional(),
      removeLabels: field.names.optional(),
      removeDependencies: field.names.optional(),
    }),
    run: ({ team, actor }, { id, labels, needs, tracks, ...edit }) =>
      team.work(actor, (work) =>
        updateTask(work, id, { ...edit, addLabels: labels, addDependencies: edges(needs, tracks) }),
      ),
  }),

  "task.claim": operation({
    input: z.strictObject({
      id: id
        .optional()
        .describe("By default, your most urgent ready task. Claiming your own again renews it."),
      unassigned: z.boolean().optional().describe("If you have none, take one that is assigned to nobody."),
      leaseSeconds: field.count.max(30 * 86_400).optional(),
    }),
    run: ({ team, actor }, request) =>
      team.work(actor, (work) => claimTask(work, request), { concurrent: true }),
  }),

  "task.release": operation({
    input: z.strictObject({ id, claim }),
    run: ({ team, actor }, args) => team.work(actor, (work) => releaseTask(work, args.id, args.claim)),
  }),

  "task.close": operation({
    input: z.strictObject({
      id,
      outcome: z.enum(outcomes).optional().describe("By default, `done`."),
      reason: field.text.optional().describe("The result, for whoever sent the task."),
      claim,
    }),
    run: ({ team, actor }, { id, ...closing }) => team.work(actor, (work) => closeTask(work, id, closing)),
  }),

  "task.reopen": operation({
    input: byId,
    run: ({ team, actor }, args) => team.work(actor, (work) => reopenTask(work, args.id)),
  }),
};
