// What the controller knows of an open molecule. It is kept apart from the tasks, which agents may edit.
import type { PlannedStep } from "../../../formulas/molecule.ts";
import type { RecordKind } from "../../store/records.ts";
import type { Task } from "../../store/task.ts";
import type { Work } from "../context.ts";
import { isAgent } from "../delegation.ts";
import { deliver } from "../mail.ts";
import { addTasks, announce, taskNamed } from "../tasks.ts";

export interface StepState extends Pick<PlannedStep, "id" | "needs" | "attempts" | "softFail" | "check"> {
  /** The task of each attempt so far. */
  tasks: string[];
  /** For a step that is not over when its task closes: what its dependents wait for instead. */
  gate?: string | undefined;
  state: "open" | "passed" | "failed" | "cancelled";
}

export interface Molecule {
  /** The root task's. */
  id: string;
  formula: string;
  owner: string;
  vars: Record<string, string>;
  /** Each after those that it needs. */
  steps: StepState[];
  /** The task that it was slung onto. */
  on?: string | undefined;
  order?: string | undefined;
  /** For a wisp, how long it is kept once it has closed. */
  ttlMs?: number | undefined;
}

export const molecules: RecordKind<Molecule> = { name: "molecule" };

/** By task: the molecule that it belongs to. */
export const memberships: RecordKind<string> = { name: "molecule-member" };

export function taskIdsOf({ id, steps }: Molecule): string[] {
  return [id, ...steps.flatMap(({ tasks, gate }) => (gate === undefined ? tasks : [...tasks, gate]))];
}

export function hasPassed({ steps }: Molecule, ids: readonly string[]): boolean {
  return steps.every(({ id, state }) => state === "passed" || !ids.includes(id));
}

export async function addMembers(work: Work, molecule: string, tasks: readonly Task[]): Promise<void> {
  await addTasks(work, tasks);
  for (const task of tasks) {
    await work.records.put(memberships, task.id, molecule);
    if (task.id !== molecule && task.assignee !== null) announce(work, "routed", task);
  }
}

/** A person has no session that would notice that a step is ready. The mail is the owner's, who can take a reply. */
export async function tellPerson(work: Work, { tasks }: StepState): Promise<void> {
  const { id, title, description, assignee: to, createdBy } = await taskNamed(work, tasks.at(-1) ?? "");
  const asOwner = { ...work, actor: { name: createdBy, operator: false } };
  if (to !== null && !isAgent(work.roster, to))
    await deliver(asOwner, { to, subject: title, body: description || title, task: id });
}
