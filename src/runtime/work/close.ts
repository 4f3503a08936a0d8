import { refuse } from "../../roster/finding.ts";
import { quote } from "../../roster/text.ts";
import type { Outcome, Task } from "../store/task.ts";
import { holds, refuseLostClaim, wasClaimedBy } from "./claims.ts";
import type { Work } from "./context.ts";
import { announce, refuseStranger, revise, taskNamed } from "./tasks.ts";

export interface Closing {
  outcome?: Outcome | undefined;
  reason?: string | undefined;
  /** The number of the claim under which the work was done. */
  claim?: number | undefined;
}

function refuseUnlessEntitled(work: Work, task: Task, { outcome, claim }: Closing): void {
  const { actor } = work;
  if (actor.operator && claim === undefined) return;
  refuseStranger(work, task);
  const isOthers = task.assignee !== null && task.assignee !== actor.name;
  if (outcome === "cancelled" && actor.name === task.createdBy && claim === undefined) return;
  if (isOthers) {
    refuse(
      "authority",
      `${quote(task.id)} is for ${quote(task.assignee ?? "")}; its sender can only cancel it`,
    );
  }
  if (task.outcome === "cancelled" && outcome !== "cancelled")
    refuse("task", `${quote(task.id)} has been cancelled, so this close does not count; mail its sender`);
  if (task.claim === null && claim === undefined) return;
  // Closing twice is harmless, but only the last holder hears that its close counted.
  const isEntitled = task.status === "closed" ? wasClaimedBy(work, task, claim) : holds(work, task, claim);
  if (!isEntitled) refuseLostClaim(work, task);
}

/** For a task that this transaction has saved as closed. */
export async function followClose(work: Work, task: Task): Promise<void> {
  announce(work, "closed", task, { outcome: task.outcome, claim: task.claim?.number });
  for (const consequence of work.afterClose) await consequence(work, task);
}

/** A task that is closed already stays as it is. */
export async function closeTask(work: Work, id: string, closing: Closing = {}): Promise<Task> {
  const before = await taskNamed(work, id);
  refuseUnlessEntitled(work, before, closing);
  if (before.status === "closed") return before;
  const { outcome = "done", reason = null } = closing;
  const task = await revise(work, before, {
    status: "closed",
    outcome,
    closeReason: reason,
    closedAt: work.now,
    claim: before.claim && { ...before.claim, leaseEnds: null },
  });
  await followClose(work, task);
  return task;
}
