// What follows from closing a task of a molecule. It is in the close's transaction, so nothing can be claimed between.
import { valuesAsEnvironment } from "../../../formulas/variables.ts";
import { refuse } from "../../../roster/finding.ts";
import { quote } from "../../../roster/text.ts";
import type { Outcome, Task } from "../../store/task.ts";
import { closeTask } from "../close.ts";
import { asController, type Work } from "../context.ts";
import { isAgent } from "../delegation.ts";
import { escalateFor } from "../escalate.ts";
import { draftTask, taskNamed } from "../tasks.ts";
import { endMolecule } from "./end.ts";
import { type JobResult, jobs } from "./jobs.ts";
import {
  addMembers,
  hasPassed,
  type Molecule,
  memberships,
  molecules,
  type StepState,
  tellPerson,
} from "./molecule.ts";

const stateAfter = { done: "passed", failed: "failed", cancelled: "cancelled" } as const;

/** The agent that did the step, or the owner when a person did. */
function agentFor({ roster }: Work, { owner }: Molecule, { assignee }: Task): string {
  return assignee !== null && isAgent(roster, assignee) ? assignee : owner;
}

function dependentsOf({ steps }: Molecule, step: StepState): StepState[] {
  const behind = new Set([step.id]);
  return steps.filter(
    ({ id, needs, state }) => needs.some((need) => behind.has(need)) && behind.add(id) && state === "open",
  );
}

async function closeStep(
  work: Work,
  { tasks, gate }: StepState,
  outcome: Outcome,
  reason: string | undefined,
): Promise<void> {
  const id = tasks.at(-1) ?? "";
  await work.records.remove(jobs, id);
  await closeTask(work, id, { outcome: "cancelled", reason });
  if (gate !== undefined) await closeTask(work, gate, { outcome, reason });
}

/** Ends a step for good. The state is saved first, so the closes that follow find nothing left to do. */
async function settle(
  acting: Work,
  molecule: Molecule,
  step: StepState,
  outcome: Outcome,
  reason?: string,
): Promise<void> {
  const work = asController(acting);
  const stopped = outcome === "done" ? [] : dependentsOf(molecule, step);
  step.state = stateAfter[outcome];
  for (const dependent of stopped) dependent.state = "cancelled";
  await work.records.put(molecules, molecule.id, molecule);
  await closeStep(work, step, outcome, reason);
  const cause = `the step ${quote(step.id)} of ${quote(molecule.formula)} ${outcome === "failed" ? "failed" : "was cancelled"}`;
  for (const dependent of stopped) await closeStep(work, dependent, "cancelled", `Stopped, as ${cause}.`);

  const task = await taskNamed(work, step.tasks.at(-1) ?? "");
  const agent = agentFor(work, molecule, task);
  if (outcome === "failed" && isAgent(work.roster, agent)) {
    const ended = stopped.length > 0 && `Stopped: ${stopped.map(({ id }) => id).join(", ")}.`;
    const message = [`In ${molecule.id}, ${cause}.`, reason, ended].filter(Boolean).join("\n\n");
    await escalateFor(work, agent, { message, task: task.id });
  }
  const open = molecule.steps.filter(({ state }) => state === "open");
  for (const next of open)
    if (next.needs.includes(step.id) && hasPassed(molecule, next.needs)) await tellPerson(work, next);
  if (open.length > 0) return;

  const lost = molecule.steps.filter(({ state }) => state !== "passed");
  const joint =
    lost.length === 0 ? "done" : lost.some(({ state }) => state === "failed") ? "failed" : "cancelled";
  await closeTask(work, molecule.id, {
    outcome: joint,
    reason: lost.map(({ id, state }) => `${id} ${state}`).join(", ") || reason,
  });
}

/** Each attempt is a task of its own, so the record of those that failed stays. */
async function retryOrFail(
  work: Work,
  molecule: Molecule,
  step: StepState,
  failed: Task,
  reason: string,
): Promise<void> {
  const attempt = step.tasks.length;
  if (attempt >= step.attempts) {
    const told = step.softFail ? `Failed, which this step may: ${reason}` : reason;
    return settle(work, molecule, step, step.softFail ? "done" : "failed", told);
  }
  const first = await taskNamed(work, step.tasks[0] ?? "");
  const history = `This is attempt ${attempt + 1} of ${step.attempts}. The last one, ${failed.id}, failed: ${reason}`;
  const draft = await draftTask(work, {
    ...first,
    assignee: failed.assignee,
    description: `${first.description}\n\n${history}`.trim(),
  });
  step.tasks.push(draft.id);
  await addMembers(asController(work), molecule.id, [{ ...draft, createdBy: molecule.owner }]);
  await work.records.put(molecules, molecule.id, molecule);
  await tellPerson(asController(work), step);
}

async function attemptClosed(work: Work, molecule: Molecule, step: StepState, task: Task): Promise<void> {
  const reason = task.closeReason ?? undefined;
  if (task.outcome === "cancelled") return settle(work, molecule, step, "cancelled", reason);
  const isEarly = !hasPassed(molecule, step.needs);
  if (isEarly && !work.actor.operator)
    refuse(
      "task",
      `${quote(task.id)} waits for the steps ${step.needs.map(quote).join(", ")}; until then it can only be cancelled`,
    );
  await work.records.remove(jobs, task.id);
  if (task.outcome === "failed")
    return retryOrFail(work, molecule, step, task, reason ?? "No reason was given.");
  const { check } = step;
  if (check === undefined) return settle(work, molecule, step, "done", reason);
  const env = {
    ...valuesAsEnvironment(molecule.vars),
    ROSTER_TASK: task.id,
    ROSTER_MOLECULE: molecule.id,
    ROSTER_ATTEMPT: String(step.tasks.length),
  };
  const agent = agentFor(work, molecule, task);
  await work.records.put(jobs, task.id, {
    agent,
    env,
    timeoutMs: check.timeoutMs,
    molecule: molecule.id,
    task: task.id,
    check,
  });
  work.record({ type: "check.queued", actor: work.actor.name, subject: task.id, payload: { agent } });
}

export async function advanceMolecule(work: Work, task: Task): Promise<void> {
  const root = await work.records.get(memberships, task.id);
  const molecule = root === undefined ? undefined : await work.records.get(molecules, root);
  if (molecule === undefined) return;
  if (task.id === molecule.id) return endMolecule(work, molecule, task);
  const step = molecule.steps.find(({ tasks, gate }) => tasks.at(-1) === task.id || gate === task.id);
  // A step with no gate holds its dependents back again when it is reopened, so its second close counts too.
  if (step === undefined || !(step.state === "open" || (step.state === "passed" && step.gate === undefined)))
    return;
  if (task.id !== step.gate) return attemptClosed(work, molecule, step, task);
  return settle(work, molecule, step, task.outcome ?? "done", task.closeReason ?? undefined);
}

export async function checkEnded(
  work: Work,
  root: string,
  id: string,
  { passed, ending, output }: JobResult,
): Promise<void> {
  const molecule = await work.records.get(molecules, root);
  const step = molecule?.steps.find(({ tasks, state }) => tasks.at(-1) === id && state === "open");
  if (molecule === undefined || step === undefined) return;
  const task = await taskNamed(work, id);
  if (task.status !== "closed") return;
  work.record({
    type: passed ? "check.passed" : "check.failed",
    actor: work.actor.name,
    subject: id,
    message: ending,
  });
  if (passed) return settle(work, molecule, step, "done", task.closeReason ?? undefined);
  return retryOrFail(
    work,
    molecule,
    step,
    task,
    `The check ${step.check?.path} ${ending}.\n${output}`.trim(),
  );
}
