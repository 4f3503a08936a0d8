// Puts the config's guards before a change, by whichever operation it comes. No handler runs in a transaction: one
// that makes a guarded change is rolled back, the guards are asked, and it runs again.
import type { Completion, Handover, TaskView } from "../../extensions/points.ts";
import type { Registry } from "../../extensions/registry.ts";
import { refuse } from "../../roster/finding.ts";
import { isWork } from "../store/task.ts";
import type { Revision, TaskTable } from "../store/task-table.ts";
import { type Actor, controllerActor, type Work } from "../work/context.ts";

type Act<T> = (work: Work) => Promise<T>;
type Question = { point: "task.assign"; event: Handover } | { point: "task.verify"; event: Completion };

const mostRuns = 4;

class Unasked extends Error {
  readonly questions: readonly Question[];

  constructor(questions: readonly Question[]) {
    super("the guards have not been asked");
    this.questions = questions;
  }
}

function questionOf({ name }: Actor, { before, after }: Revision): Question | undefined {
  const { title, description, priority, labels, metadata, assignee } = after;
  if (!isWork(after)) return undefined;
  const task: TaskView = { id: before?.id ?? null, title, description, priority, labels, metadata };
  if (assignee !== null && assignee !== name && assignee !== before?.assignee)
    return { point: "task.assign", event: { from: name, to: assignee, task } };
  const isDone = after.outcome === "done" && before !== undefined && before.status !== "closed";
  if (!isDone || (assignee ?? name) !== name) return undefined;
  return { point: "task.verify", event: { by: name, reason: after.closeReason, task } };
}

/** Runs `act`, and gives what the actor did to each task. What the controller does as a consequence is not theirs. */
async function watching<T>(work: Work, act: Act<T>): Promise<{ result: T; revisions: Revision[] }> {
  const seen = new Map<string, Revision>();
  const tasks: TaskTable = Object.create(work.tasks);
  tasks.save = (revisions: readonly Revision[]): Promise<void> => {
    for (const revision of revisions)
      seen.set(revision.after.id, { ...(seen.get(revision.after.id) ?? revision), after: revision.after });
    return work.tasks.save(revisions);
  };
  const touched = new Set<string | undefined>();
  const record: Work["record"] = (event) => {
    if (event.actor === work.actor.name && event.type.startsWith("task.")) touched.add(event.subject);
    work.record(event);
  };
  const result = await act({ ...work, tasks, record });
  return { result, revisions: [...seen.values()].filter(({ after }) => touched.has(after.id)) };
}

/** A new task's words come from the request, and may hold ids that differ with each run. Another's may have changed. */
function identityOf(questions: readonly Question[]): string {
  return JSON.stringify(questions.map(({ event }) => (event.task.id ? event : { ...event, task: null })));
}

async function ask(registry: Registry, { point, event }: Question): Promise<void> {
  const verdict = await registry.fire(point, event);
  if (verdict.decision === "allow") return;
  const remedy = verdict.decision === "ask" ? " (a person must approve this; escalate it)" : "";
  refuse("guard", `[${verdict.handler}] ${verdict.reason}${remedy}`);
}

/** `transact` runs its argument as one transaction. With no guard, that is all that happens. */
export async function guarded<T>(
  registry: Registry,
  actor: Actor,
  act: Act<T>,
  transact: (attempt: Act<T>) => Promise<T>,
): Promise<T> {
  const isGuarded = registry.has("task.assign") || registry.has("task.verify");
  if (!isGuarded || actor.name === controllerActor.name) return transact(act);
  let allowed = "";
  for (let run = 0; run < mostRuns; run++) {
    try {
      return await transact(async (work) => {
        const { result, revisions } = await watching(work, act);
        const questions = revisions
          .flatMap((revision) => questionOf(actor, revision) ?? [])
          .filter(({ point }) => registry.has(point));
        if (questions.length > 0 && identityOf(questions) !== allowed) throw new Unasked(questions);
        return result;
      });
    } catch (thrown) {
      if (!(thrown instanceof Unasked)) throw thrown;
      for (const question of thrown.questions) await ask(registry, question);
      allowed = identityOf(thrown.questions);
    }
  }
  return refuse("guard", "the task kept changing while the guards judged it, so nothing was done; try again");
}
