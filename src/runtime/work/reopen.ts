import { refuse } from "../../roster/finding.ts";
import { quote } from "../../roster/text.ts";
import type { Task } from "../store/task.ts";
import { asController, type Work } from "./context.ts";
import { convoysOf } from "./convoys.ts";
import { announce, refuseStranger, refuseUnaskable, revise, taskNamed } from "./tasks.ts";

async function open(work: Work, closed: Task): Promise<Task> {
  const task = await revise(work, closed, {
    status: "open",
    outcome: null,
    closeReason: null,
    closedAt: null,
  });
  announce(work, "reopened", task);
  return task;
}

/** The convoys that waited for the task open with it, so that their senders hear of its next end. */
export async function reopenTask(work: Work, id: string): Promise<Task> {
  const before = await taskNamed(work, id);
  refuseStranger(work, before);
  if (before.status !== "closed") return before;
  if (before.type === "molecule") refuse("task", `${quote(id)} is a molecule; sling its formula again`);
  refuseUnaskable(work, before);
  const task = await open(work, before);
  for (const convoy of await convoysOf(work, before))
    if (convoy.closedAt !== null && convoy.closedAt >= (before.closedAt ?? ""))
      await open(asController(work), convoy);
  return task;
}
