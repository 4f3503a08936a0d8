// Creates a formula's whole graph, and gives each step to whoever does it.
import { hash } from "node:crypto";
import { durationMs } from "../../../formulas/duration.ts";
import { type MoleculePlan, type PlannedStep, planMolecule } from "../../../formulas/molecule.ts";
import type { Formula, Workflows } from "../../../formulas/types.ts";
import { taskVariables } from "../../../formulas/variables.ts";
import { refuse } from "../../../roster/finding.ts";
import { suggester } from "../../../roster/suggest.ts";
import { quote, sortedEntries } from "../../../roster/text.ts";
import { isWork, type Task } from "../../store/task.ts";
import { asController, type Work } from "../context.ts";
import { assignee, isAgent } from "../delegation.ts";
import type { Sling, Slung } from "../sling.ts";
import { announce, draftTask, refuseStranger, revise, taskNamed, titleOf, unclaimed } from "../tasks.ts";
import {
  addMembers,
  hasPassed,
  type Molecule,
  memberships,
  molecules,
  type StepState,
  tellPerson,
} from "./molecule.ts";

export interface FormulaSling extends Sling {
  vars?: Record<string, string> | undefined;
  /** The id of the task that the formula is to get done. */
  on?: string | undefined;
}

export interface SlungFormula extends Slung {
  steps: (Pick<PlannedStep, "id" | "title" | "to" | "needs"> & { task: string })[];
}

interface Pouring extends Pick<Molecule, "on" | "order"> {
  priority?: number | undefined;
  labels?: string[];
  /** A paragraph for the end of every step's description. */
  context?: string | undefined;
}

const wispTtlMs = 86_400_000;

function waitingFor(ids: readonly (string | undefined)[]): Task["dependencies"] {
  return ids.flatMap((on) => (on === undefined ? [] : [{ on, type: "blocks" }]));
}

/** `plan` has been checked against the owner's delegation map. */
export async function pour(
  work: Work,
  { written }: Formula,
  plan: MoleculePlan,
  pouring: Pouring,
): Promise<Molecule> {
  const { formula, owner, vars } = plan;
  const { on, order, priority, labels, context } = pouring;
  const origin = { formula, ...(order !== undefined && { order }) };
  const root = await draftTask(work, {
    type: "molecule",
    title: formula,
    description: plan.description,
    assignee: owner,
    priority,
    labels,
    metadata: origin,
  });
  const tasks = [root];
  const steps = new Map<string, StepState>();
  for (const step of plan.steps) {
    const { id, needs, attempts, softFail, check, type } = step;
    const title = titleOf(step.title) || id;
    const common = { parent: root.id, metadata: { ...step.metadata, ...origin, step: id } };
    const draft = await draftTask(work, {
      ...common,
      title,
      description: [title !== step.title && step.title, step.description, context]
        .filter(Boolean)
        .join("\n\n"),
      type: type && isWork({ type }) ? type : undefined,
      priority: step.priority ?? priority,
      assignee: step.to,
      labels: step.tags,
      dependencies: waitingFor(needs.map((need) => steps.get(need)?.gate ?? steps.get(need)?.tasks[0])),
    });
    // The hand-off is the owner's, who may therefore cancel the step or pass it on. No agent may touch a gate.
    tasks.push({ ...draft, createdBy: owner });
    const isGated = check !== undefined || attempts > 1 || softFail;
    const gate = isGated
      ? await draftTask(asController(work), { ...common, type: "gate", title: `Result of: ${title}` })
      : undefined;
    if (gate !== undefined) tasks.push(gate);
    steps.set(id, { id, needs, attempts, softFail, check, tasks: [draft.id], gate: gate?.id, state: "open" });
  }
  const isWisp = order !== undefined || written.phase === "vapor" || written.wisp_ttl !== undefined;
  const ttlMs = isWisp ? (durationMs(written.wisp_ttl ?? "") ?? wispTtlMs) : undefined;
  const molecule = { id: root.id, formula, owner, vars, steps: [...steps.values()], on, order, ttlMs };
  await addMembers(work, root.id, tasks);
  await work.records.put(molecules, root.id, molecule);
  for (const step of molecule.steps) if (step.needs.length === 0) await tellPerson(work, step);
  return molecule;
}

export function formulaNamed({ formulas }: Workflows, name: string): Formula {
  const absent = `the controller has no formula ${quote(name)} (a new file needs \`roster reload\`)`;
  return formulas.get(name) ?? refuse("formula", `${absent}; ${suggester([...formulas.keys()])(name)}`);
}

async function subjectOf(work: Work, id: string): Promise<Task> {
  const task = await taskNamed(work, id);
  if (task.assignee !== null) refuseStranger(work, task);
  if (task.status === "closed") refuse("task", `${quote(id)} is closed; reopen it first`);
  if (!isWork(task) && task.type !== "convoy") refuse("task", `${quote(id)} is a ${task.type}; name a task`);
  // The controller will close it, and would let it past the steps before it.
  const outer = await work.records.get(molecules, (await work.records.get(memberships, id)) ?? "");
  const step = outer?.steps.find(({ tasks }) => tasks.includes(id));
  if (outer !== undefined && step !== undefined && !hasPassed(outer, step.needs))
    refuse(
      "task",
      `${quote(id)} waits for the steps ${step.needs.map(quote).join(", ")}; sling onto it after them`,
    );
  return task;
}

/** The same request from the same sender is the same molecule, for as long as that is open. */
export async function slingFormula(
  work: Work,
  workflows: Workflows,
  request: FormulaSling,
): Promise<SlungFormula> {
  const { roster, actor } = work;
  const owner = assignee(roster, actor, request.target);
  if (!isAgent(roster, owner))
    refuse("formula", `a formula needs an agent's delegation map, and ${quote(owner)} is a person`);
  const formula = formulaNamed(workflows, request.work);
  const { on, priority } = request;
  const subject = on === undefined ? undefined : await subjectOf(work, on);
  const supplied = on === undefined ? [] : taskVariables.map((name) => [name, on]);
  const plan = planMolecule(formula, { ...request.vars, ...Object.fromEntries(supplied) }, roster, owner);

  const identity = JSON.stringify([actor.name, owner, formula.name, sortedEntries(plan.vars)]);
  const label = `formula:${hash("sha256", identity).slice(0, 16)}`;
  const alike = await work.tasks.list({ labels: [label], type: "molecule", status: "unfinished" });
  const earlier = await work.records.get(
    molecules,
    alike.find(({ createdBy }) => createdBy === actor.name)?.id ?? "",
  );
  const context = subject && `This is for ${subject.id}: ${subject.title}`;
  const molecule = earlier ?? (await pour(work, formula, plan, { on, priority, labels: [label], context }));
  if (subject !== undefined && earlier === undefined) {
    const dependencies = [...subject.dependencies, ...waitingFor([molecule.id])];
    // A claim that stood would give its holder this task in place of the steps.
    announce(work, "updated", await revise(work, subject, { dependencies, ...unclaimed(work, subject) }));
  }

  const steps: SlungFormula["steps"] = [];
  for (const { id, needs, tasks } of molecule.steps) {
    const { id: task, title, assignee: to } = await taskNamed(work, tasks.at(-1) ?? "");
    steps.push({ id, task, title, to: to ?? owner, needs });
  }
  return {
    id: molecule.id,
    target: owner,
    tasks: steps.map(({ task }) => task),
    convoy: null,
    repeated: earlier !== undefined,
    steps,
  };
}
