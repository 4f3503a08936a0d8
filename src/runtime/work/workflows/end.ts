// The end of a molecule, and of a wisp's tasks.
import { refuse } from "../../../roster/finding.ts";
import { quote } from "../../../roster/text.ts";
import type { RecordKind } from "../../store/records.ts";
import type { Task } from "../../store/task.ts";
import { closeTask } from "../close.ts";
import { asController, type Work } from "../context.ts";
import { canRead, isAgent } from "../delegation.ts";
import { deliver } from "../mail.ts";
import { jobs } from "./jobs.ts";
import { type Molecule, memberships, molecules, taskIdsOf } from "./molecule.ts";
import { endRun } from "./order-state.ts";

/** The wisps that have closed, by root. */
export const spentWisps: RecordKind<{ expires: number; tasks: string[] }> = { name: "wisp" };

/** The root has closed, with its last step or by hand. */
export async function endMolecule(acting: Work, molecule: Molecule, root: Task): Promise<void> {
  const { id, formula, on, order, ttlMs, steps } = molecule;
  const outcome = root.outcome ?? "done";
  if (outcome === "done" && !acting.actor.operator && steps.some(({ state }) => state === "open"))
    refuse("task", `${quote(id)} closes with its last step; to end it sooner, cancel it`);
  const work = asController(acting);
  const tasks = taskIdsOf(molecule);
  await work.records.remove(molecules, id);
  for (const task of tasks) {
    await work.records.remove(memberships, task);
    await work.records.remove(jobs, task);
    await closeTask(work, task, { outcome: "cancelled", reason: `Stopped, as ${id} was closed.` });
  }
  work.record({
    type: "molecule.closed",
    actor: acting.actor.name,
    subject: id,
    message: formula,
    payload: { outcome },
  });
  if (ttlMs !== undefined)
    await work.records.put(spentWisps, id, { expires: Date.parse(work.now) + ttlMs, tasks });
  if (order !== undefined) await endRun(work, order, { outcome, reason: root.closeReason ?? "" });

  const subject = on === undefined || outcome !== "done" ? undefined : await work.tasks.get(on);
  if (subject !== undefined && !(await work.tasks.isBlocked(subject.id)))
    await closeTask(work, subject.id, { reason: `Done by ${formula}, in ${id}.` });
  // As with a convoy: an agent always hears of what it sent, and a person only of what was not done.
  const to = root.createdBy;
  const isTold = isAgent(work.roster, to) || (outcome !== "done" && canRead(work.roster, to));
  if (isTold && to !== acting.actor.name)
    await deliver(work, {
      to,
      subject: `${outcome}: ${formula}`,
      body: `${id} ${outcome}\n${root.closeReason ?? ""}`.trim(),
      task: id,
    });
}

/** Deletes a wisp whose time has come. One with a task that has been reopened is somebody's work, and stays. */
export async function purgeWisp(work: Work, id: string): Promise<void> {
  const wisp = await work.records.get(spentWisps, id);
  if (wisp === undefined) return;
  await work.records.remove(spentWisps, id);
  for (const task of wisp.tasks) if (((await work.tasks.get(task))?.status ?? "closed") !== "closed") return;
  await work.tasks.purge(wisp.tasks);
  work.record({ type: "molecule.expired", actor: work.actor.name, subject: id });
}
