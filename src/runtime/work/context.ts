import type { Roster } from "../../roster/types.ts";
import type { Change } from "../store/store.ts";
import type { Task } from "../store/task.ts";

export interface Actor {
  name: string;
  /** Bound by no delegation map, and may see and change everything. */
  operator: boolean;
  /** The life of the session that is asking. */
  session?: string | undefined;
}

/** No member of a roster can have a name with brackets. */
export const controllerActor: Actor = { name: "(controller)", operator: true };

export const namelessOperator = "(operator)";

/** A person with no name of their own is the mediator, unless that is an agent. */
export function operatorName({ mediator, agents }: Roster): string {
  return Object.hasOwn(agents, mediator) ? namelessOperator : mediator;
}

/** What a higher layer does in the transaction that closed a task. */
export type AfterClose = (work: Work, task: Task) => Promise<void>;

/** Somebody's transaction, under the roster in force. */
export interface Work extends Change {
  roster: Roster;
  actor: Actor;
  afterClose: readonly AfterClose[];
}

/** The same transaction, for what follows from an act and needs no authority of its own. */
export function asController(work: Work): Work {
  return { ...work, actor: controllerActor };
}

/** The time that is `ms` after the transaction's. */
export function later({ now }: Work, ms: number): string {
  return new Date(Date.parse(now) + ms).toISOString();
}
