// Taking a task, keeping it, and letting it go.
import { refuse } from "../../roster/finding.ts";
import { quote } from "../../roster/text.ts";
import { type Claim, isWork, type Task } from "../store/task.ts";
import { later, namelessOperator, type Work } from "./context.ts";
import { announce, revise, taskNamed } from "./tasks.ts";

const defaultLeaseSeconds = 1800;

export interface ClaimRequest {
  /** By default, the actor's most urgent ready task. */
  id?: string | undefined;
  /** When the actor has none, take one that is assigned to nobody. */
  unassigned?: boolean | undefined;
  leaseSeconds?: number | undefined;
}

function leaseEnd(work: Work, seconds = defaultLeaseSeconds): string {
  return later(work, seconds * 1000);
}

/** The latest claim was the actor's, whether or not it has ended. */
export function wasClaimedBy({ actor }: Work, { assignee, claim }: Task, number?: number): boolean {
  if (claim === null || assignee !== actor.name) return false;
  return claim.session === (actor.session ?? null) && claim.number === (number ?? claim.number);
}

export function holds(work: Work, task: Task, number?: number): boolean {
  return wasClaimedBy(work, task, number) && (task.claim?.leaseEnds ?? "") > work.now;
}

export function refuseLostClaim({ actor, now }: Work, { id, status, claim }: Task): never {
  const isHeld = (claim?.leaseEnds ?? "") > now;
  const state = status === "closed" ? "it is closed" : isHeld ? "another has claimed it" : "claim it first";
  return refuse("claim", `${quote(actor.name)} has no claim on ${quote(id)}, or it has ended; ${state}`);
}

async function heldTask(work: Work, id: string, number: number | undefined): Promise<Task> {
  const task = await taskNamed(work, id);
  return holds(work, task, number) ? task : refuseLostClaim(work, task);
}

async function claimable(work: Work, id: string): Promise<Task> {
  const task = await taskNamed(work, id);
  const refuseAs = (state: string): never => refuse("claim", `${quote(id)} cannot be claimed: it ${state}`);
  if (holds(work, task)) return task;
  if (!isWork(task)) refuseAs(`is a ${task.type}; claim its tasks`);
  if (task.status === "closed") refuseAs("is closed");
  if ((task.claim?.leaseEnds ?? "") > work.now)
    refuseAs(`is held by ${quote(task.claim?.session ?? task.assignee ?? "")}`);
  if (task.assignee !== null && task.assignee !== work.actor.name) refuseAs(`is for ${quote(task.assignee)}`);
  if (await work.tasks.isBlocked(id)) refuseAs("waits for a task that is not closed");
  return task;
}

async function next({ tasks, actor }: Work, unassigned: boolean): Promise<Task | undefined> {
  const { name, session } = actor;
  // A session finishes what it has begun. Callers with none cannot be told apart, so each gets a new task.
  const [begun] =
    session === undefined ? [] : await tasks.list({ held: { session }, assignee: name, limit: 1 });
  const own = begun ?? (await tasks.nextReady({ assignee: name }));
  return own ?? (unassigned ? tasks.nextReady({ assignee: null }) : undefined);
}

/** Finds and claims in one step. Null when nothing is ready. */
export async function claimTask(work: Work, request: ClaimRequest): Promise<Task | null> {
  const { id, unassigned = false, leaseSeconds } = request;
  const found = id === undefined ? await next(work, unassigned) : await claimable(work, id);
  if (found === undefined) return null;
  const leaseEnds = leaseEnd(work, leaseSeconds);
  if (holds(work, found)) return revise(work, found, { claim: { ...(found.claim as Claim), leaseEnds } });
  const claim = { number: (found.claim?.number ?? 0) + 1, session: work.actor.session ?? null, leaseEnds };
  const task = await revise(work, found, { status: "in_progress", assignee: work.actor.name, claim });
  announce(work, "claimed", task, { claim: claim.number, session: claim.session });
  return task;
}

async function release(work: Work, held: Task, reason: string): Promise<Task> {
  // No list of waiting work would show a task that stayed with an operator who has no name.
  const assignee = held.assignee === namelessOperator ? null : held.assignee;
  const claim = { ...(held.claim as Claim), leaseEnds: null };
  const task = await revise(work, held, { status: "open", assignee, claim });
  announce(work, "released", task, { claim: task.claim?.number, reason });
  return task;
}

/** An operator may end anybody's claim. */
export async function releaseTask(work: Work, id: string, number?: number): Promise<Task> {
  const task = await taskNamed(work, id);
  const isMeant = number === undefined || number === task.claim?.number;
  const isOverruled = work.actor.operator && task.status === "in_progress" && isMeant;
  return release(work, isOverruled ? task : await heldTask(work, id, number), "given up");
}

/** For the transaction that records a session's end. Returns what it held. */
export async function releaseSession(work: Work, session: string, reason: string): Promise<Task[]> {
  const released: Task[] = [];
  for (const task of await work.tasks.list({ held: { session } }))
    released.push(await release(work, task, reason));
  return released;
}

/** For a session that is known to be alive. */
export async function renewSession(work: Work, session: string): Promise<void> {
  const leaseEnds = leaseEnd(work);
  for (const before of await work.tasks.list({ held: { session } })) {
    const claim = before.claim as Claim;
    // Not through `revise`: living is no progress on the task.
    if ((claim.leaseEnds ?? "") < leaseEnds) {
      await work.tasks.save([{ before, after: { ...before, claim: { ...claim, leaseEnds } } }]);
    }
  }
}

export async function releaseExpired(work: Work): Promise<void> {
  for (const task of await work.tasks.list({ leaseEndedBy: work.now }))
    await release(work, task, "lease ended");
}
