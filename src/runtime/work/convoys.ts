// A convoy tracks tasks that were sent together, closes with the last of them, and reports to its sender.
import type { View } from "../store/store.ts";
import type { Outcome, Task } from "../store/task.ts";
import { closeTask } from "./close.ts";
import { asController, type Work } from "./context.ts";
import { canRead, isAgent } from "./delegation.ts";
import { deliver } from "./mail.ts";
import { addTasks, draftTask, taskNamed } from "./tasks.ts";

const membership = "tracks";

/** Its sender closes such a convoy. */
const ownedLabel = "owned";

export async function membersOf(view: View, convoy: Task): Promise<Task[]> {
  const members: Task[] = [];
  for (const { on, type } of convoy.dependencies)
    if (type === membership) members.push(await taskNamed(view, on));
  return members;
}

export async function convoysOf({ tasks }: View, { id }: Task): Promise<Task[]> {
  const trackers = await tasks.list({ dependentOn: { id, types: [membership] } });
  return trackers.filter(({ type }) => type === "convoy");
}

export async function openConvoysOf(view: View, task: Task): Promise<Task[]> {
  return (await convoysOf(view, task)).filter(({ status }) => status !== "closed");
}

export async function addConvoy(work: Work, title: string, members: readonly Task[]): Promise<Task> {
  const convoy = await draftTask(work, {
    title,
    type: "convoy",
    dependencies: members.map(({ id }) => ({ on: id, type: membership })),
  });
  await addTasks(work, [convoy]);
  return convoy;
}

function jointOutcome(members: readonly Task[]): Outcome {
  if (members.some(({ outcome }) => outcome === "failed")) return "failed";
  return members.every(({ outcome }) => outcome === "cancelled") ? "cancelled" : "done";
}

function reportLine({ id, title, assignee, outcome, closeReason }: Task): string {
  return `${id} (${assignee ?? "unassigned"}) ${outcome}: ${title}${closeReason ? `\n${closeReason}` : ""}`;
}

/** An agent waits for what it sent, so it always hears. A person hears only of what was not done. */
export async function closeFinishedConvoys(work: Work, task: Task): Promise<void> {
  for (const convoy of await openConvoysOf(work, task)) {
    const members = await membersOf(work, convoy);
    if (convoy.labels.includes(ownedLabel) || members.some(({ status }) => status !== "closed")) continue;
    const outcome = jointOutcome(members);
    await closeTask(asController(work), convoy.id, { outcome });
    const to = convoy.createdBy;
    const isDone = members.every((member) => member.outcome === "done");
    if (to === work.actor.name || !(isDone ? isAgent : canRead)(work.roster, to)) continue;
    const body = members.map(reportLine).join("\n\n");
    await deliver(work, { to, subject: `${outcome}: ${convoy.title}`, body, task: task.id });
  }
}
