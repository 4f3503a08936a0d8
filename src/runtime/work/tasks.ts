// Making and changing tasks, with the authority to do so and the event that says it.
import { randomInt } from "node:crypto";
import { refuse } from "../../roster/finding.ts";
import { quote } from "../../roster/text.ts";
import type { View } from "../store/store.ts";
import { type Dependency, isWork, type Task } from "../store/task.ts";
import type { Work } from "./context.ts";
import { assignee } from "./delegation.ts";

export type TaskDraft = Pick<Task, "title"> &
  Partial<
    Pick<
      Task,
      "description" | "type" | "priority" | "assignee" | "parent" | "dependencies" | "labels" | "metadata"
    >
  >;

export interface TaskEdit
  extends Partial<Pick<Task, "title" | "description" | "priority" | "assignee" | "parent">> {
  addLabels?: string[];
  removeLabels?: string[];
  /** An empty value removes its key. */
  metadata?: Record<string, string>;
  addDependencies?: Dependency[];
  removeDependencies?: string[];
}

const idLength = 7;
const longestTitle = 120;

/** A title for a text that came with none. */
export function titleOf(text: string): string {
  const line = Array.from(text.trim().split(/\r?\n/, 1)[0] ?? "");
  return line.length > longestTitle ? `${line.slice(0, longestTitle - 1).join("")}…` : line.join("");
}

/** Random, so that tasks imported from another store do not land on these. */
async function freeId(view: View): Promise<string> {
  const id = `t-${randomInt(36 ** idLength)
    .toString(36)
    .padStart(idLength, "0")}`;
  return (await view.tasks.get(id)) === undefined ? id : freeId(view);
}

/** A new task that is not saved yet. */
export async function draftTask(work: Work, draft: TaskDraft): Promise<Task> {
  return {
    id: await freeId(work),
    title: draft.title,
    description: draft.description ?? "",
    type: draft.type ?? "task",
    status: "open",
    priority: draft.priority ?? 2,
    assignee: draft.assignee ?? null,
    parent: draft.parent ?? null,
    dependencies: draft.dependencies ?? [],
    labels: [...new Set(draft.labels)],
    metadata: draft.metadata ?? {},
    claim: null,
    outcome: null,
    closeReason: null,
    createdBy: work.actor.name,
    createdAt: work.now,
    updatedAt: work.now,
    closedAt: null,
  };
}

/** Records `task.<happening>`, or `convoy.<happening>` for a convoy. */
export function announce(work: Work, happening: string, task: Task, payload: object = {}): void {
  work.record({
    type: `${task.type === "convoy" ? "convoy" : "task"}.${happening}`,
    actor: work.actor.name,
    subject: task.id,
    message: task.title,
    payload: { assignee: task.assignee, ...payload },
  });
}

/** Saves new tasks, which may refer to each other. The caller has checked who they are for. */
export async function addTasks(work: Work, tasks: readonly Task[]): Promise<void> {
  await work.tasks.save(tasks.map((after) => ({ after })));
  for (const task of tasks) announce(work, "created", task);
}

export async function revise(work: Work, before: Task, changes: Partial<Task>): Promise<Task> {
  const after = { ...before, ...changes, updatedAt: work.now };
  await work.tasks.save([{ before, after }]);
  return after;
}

/** Mail is no task to anyone who asks by id. */
export async function taskNamed({ tasks }: View, id: string): Promise<Task> {
  const task = await tasks.get(id);
  return task !== undefined && task.type !== "message"
    ? task
    : refuse("task", `there is no task ${quote(id)}`);
}

export function refuseStranger({ actor }: Work, task: Task): void {
  if (actor.operator || actor.name === task.assignee || actor.name === task.createdBy) return;
  const owners = [...new Set([task.assignee ?? task.createdBy, task.createdBy])].map(quote).join(" and ");
  refuse("authority", `${quote(task.id)} belongs to ${owners}, so ${quote(actor.name)} may not change it`);
}

/** A task may have gone on to somebody whom its sender may not ask. New words in it, or a second round, would be asking. */
export function refuseUnaskable({ roster, actor }: Work, task: Task): void {
  if (!actor.operator && task.assignee !== null) assignee(roster, actor, `@${task.assignee}`);
}

/** An event order passes over the tasks that have its name here. */
function refuseOrderMark({ actor }: Work, given: Task["metadata"] | undefined, kept?: string): void {
  if (!actor.operator && (given?.order ?? kept) !== kept)
    refuse("task", "the metadata `order` names the order that started a task; choose another key");
}

/** What giving a task to `to` changes. */
export function handedTo(work: Work, task: Task, to: string | null): Partial<Task> {
  return { assignee: to, ...(to !== task.assignee && unclaimed(work, task)) };
}

/** What ends the task's claim, if it has one. Only its holder or an operator may. */
export function unclaimed({ actor }: Work, task: Task): Partial<Task> {
  if (task.status !== "in_progress" || task.claim === null) return {};
  if (!actor.operator && (actor.name !== task.assignee || (actor.session ?? null) !== task.claim.session)) {
    refuse("claim", `${quote(task.assignee ?? "")} is working on ${quote(task.id)}; cancel it, or wait`);
  }
  return { status: "open", claim: { ...task.claim, leaseEnds: null } };
}

export async function createTask(work: Work, draft: TaskDraft): Promise<Task> {
  if (draft.type !== undefined && draft.type !== "convoy" && !isWork({ type: draft.type })) {
    refuse("task", `the type ${quote(draft.type)} is reserved; choose another`);
  }
  refuseOrderMark(work, draft.metadata);
  const to = draft.assignee ? assignee(work.roster, work.actor, draft.assignee) : null;
  const task = await draftTask(work, { ...draft, assignee: to });
  await addTasks(work, [task]);
  return task;
}

export async function updateTask(work: Work, id: string, edit: TaskEdit): Promise<Task> {
  const before = await taskNamed(work, id);
  refuseStranger(work, before);
  refuseOrderMark(work, edit.metadata, before.metadata.order);
  const isReworded = (edit.title ?? edit.description ?? edit.metadata) !== undefined;
  if (isReworded && edit.assignee === undefined) refuseUnaskable(work, before);
  const { addLabels = [], removeLabels = [], addDependencies = [], removeDependencies = [] } = edit;
  const unlinked = [...removeDependencies, ...addDependencies.map(({ on }) => on)];
  const metadata = Object.entries({ ...before.metadata, ...edit.metadata }).filter(
    ([, value]) => value !== "",
  );
  const to = edit.assignee && assignee(work.roster, work.actor, edit.assignee);
  const task = await revise(work, before, {
    title: edit.title ?? before.title,
    description: edit.description ?? before.description,
    priority: edit.priority ?? before.priority,
    parent: edit.parent === undefined ? before.parent : edit.parent,
    labels: [...new Set([...before.labels, ...addLabels])].filter((label) => !removeLabels.includes(label)),
    metadata: Object.fromEntries(metadata),
    dependencies: [...before.dependencies.filter(({ on }) => !unlinked.includes(on)), ...addDependencies],
    ...(to !== undefined && handedTo(work, before, to)),
  });
  announce(work, "updated", task);
  return task;
}
