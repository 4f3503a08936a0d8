import * as z from "zod";
import { refuse } from "../../../roster/finding.ts";
import { memberName } from "../../../roster/text.ts";
import * as field from "../../protocol/fields.ts";
import { type Dependency, isWork, outcomes, statuses } from "../../store/task.ts";
import type { TaskQuery } from "../../store/task-queries.ts";
import { claimTask, releaseTask } from "../../work/claims.ts";
import { closeTask } from "../../work/close.ts";
import { addressee, canRead } from "../../work/delegation.ts";
import { reopenTask } from "../../work/reopen.ts";
import { createTask, taskNamed, updateTask } from "../../work/tasks.ts";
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

function contradiction(
  query: Pick<TaskQuery, "type" | "ready" | "blocked"> & { status?: string | undefined },
): string | undefined {
  const { status = "all", type = "task", ready, blocked } = query;
  if (ready && blocked) return "a blocked task is not ready";
  if (ready && status !== "open" && status !== "all") return `a ready task is open, not ${status}`;
  if (ready && !isWork({ type })) return `a ${type} is never ready, as nobody claims one`;
  return blocked && status === "closed" ? "a closed task is not blocked" : undefined;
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
    async run({ team, actor }, { status, assignee, ...query }) {
      if (query.type === "message") refuse("task", "mail is not listed with tasks; see `roster mail inbox`");
      const clash = contradiction({ status, ...query });
      if (clash !== undefined) refuse("usage", `no task can match: ${clash}`);
      const { roster } = team.config;
      return team.store.read(async (view) => {
        if (query.parent !== undefined) await taskNamed(view, query.parent);
        // A name that has left the team is no mistake while it still has tasks.
        const name = assignee && memberName(assignee);
        const isKnown =
          name &&
          (canRead(roster, name) ||
            (await view.tasks.list({ assignee: name, workOnly: true, limit: 1 })).length > 0);
        return view.tasks.list({
          ...query,
          assignee: isKnown ? name : assignee && addressee(roster, actor, assignee),
          status: status === "all" || query.ready ? undefined : (status ?? "unfinished"),
          workOnly: query.type === undefined,
        });
      });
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
