// Hands work to a member of the team. Routing is not claiming: whoever runs the member's sessions sees the event.
import { hash } from "node:crypto";
import { refuse } from "../../roster/finding.ts";
import { quote } from "../../roster/text.ts";
import { isWork, type Task } from "../store/task.ts";
import type { Work } from "./context.ts";
import { addConvoy, membersOf, openConvoysOf } from "./convoys.ts";
import { delegate, isAgent } from "./delegation.ts";
import { deliver } from "./mail.ts";
import { addTasks, announce, draftTask, handedTo, refuseStranger, revise, titleOf } from "./tasks.ts";

export interface Sling {
  /** A member's name, or one of the actor's delegation keys. */
  target: string;
  /** The id of a task or a convoy, or the text of a new task. */
  work: string;
  priority?: number | undefined;
  /** False to group a lone task in none. */
  convoy?: boolean | undefined;
}

export interface Slung {
  /** The task or convoy that was named or made. */
  id: string;
  target: string;
  /** The tasks that are now the target's. */
  tasks: string[];
  convoy: string | null;
  /** All of it had been done before. */
  repeated: boolean;
}

/** One of our ids, or one that was copied with a character too few or too many. */
const likeAnId = /^t-(?:[0-9a-z]{7}|(?=.*\d)[0-9a-z]{3,10})$/;

/** The same words from the same sender are the same task, for as long as that is open and the target's. */
async function taskFromText(work: Work, target: string, { work: text, priority }: Sling): Promise<Task> {
  if (likeAnId.test(text)) refuse("task", `there is no task ${quote(text)}`);
  const digest = hash("sha256", JSON.stringify([work.actor.name, text]));
  const label = `sling:${digest.slice(0, 16)}`;
  const alike = await work.tasks.list({ labels: [label] });
  const earlier = alike.find(
    (it) => it.status !== "closed" && it.assignee === target && it.createdBy === work.actor.name,
  );
  if (earlier !== undefined) return earlier;
  const title = titleOf(text);
  const task = await draftTask(work, {
    title,
    description: title === text ? "" : text,
    priority,
    labels: [label],
  });
  await addTasks(work, [task]);
  return task;
}

/** Gives one task to a target that has been checked. Returns whether that changed anything. */
async function routeTask(work: Work, before: Task, target: string): Promise<boolean> {
  if (before.assignee === target) return false;
  if (before.assignee !== null) refuseStranger(work, before);
  const task = await revise(work, before, handedTo(work, before, target));
  announce(work, "routed", task);
  // A person has no session that would notice.
  if (!isAgent(work.roster, target) && target !== work.actor.name) {
    await deliver(work, {
      to: target,
      subject: task.title,
      body: task.description || task.title,
      task: task.id,
    });
  }
  return true;
}

export async function sling(work: Work, request: Sling): Promise<Slung> {
  const target = delegate(work.roster, work.actor, request.target);
  const found = await work.tasks.get(request.work);
  const named =
    found === undefined || found.type === "message" ? await taskFromText(work, target, request) : found;
  if (named.status === "closed") refuse("task", `${quote(named.id)} is closed; reopen it first`);
  const isConvoy = named.type === "convoy";
  if (!isConvoy && !isWork(named)) refuse("task", `${quote(named.id)} is a ${named.type}; sling its tasks`);

  const isFor = (task: Task): boolean =>
    isWork(task) && (task.status === "open" || (task.status === "in_progress" && task.assignee === target));
  const tasks = isConvoy ? (await membersOf(work, named)).filter(isFor) : [named];
  const [first = refuse("task", `the convoy ${quote(named.id)} tracks no open task`)] = tasks;
  let repeated = true;
  for (const task of tasks) if (await routeTask(work, task, target)) repeated = false;

  // Each sender has a convoy of its own, so each hears of the end.
  const own = (await openConvoysOf(work, first)).find(({ createdBy }) => createdBy === work.actor.name);
  const kept = own ?? (request.convoy === false ? null : await addConvoy(work, named.title, tasks));
  const convoy = isConvoy ? named : kept;
  return { id: named.id, target, tasks: tasks.map(({ id }) => id), convoy: convoy?.id ?? null, repeated };
}
