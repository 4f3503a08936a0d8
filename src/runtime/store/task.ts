// The one record of work. Mail, convoys and molecules are tasks of their own types.

export const statuses = ["open", "in_progress", "closed"] as const;
export const outcomes = ["done", "failed", "cancelled"] as const;

export type Outcome = (typeof outcomes)[number];

export interface Dependency {
  on: string;
  type: string;
}

export interface Claim {
  /** Rises with each claim of the task, so a stale holder can be told from the present one. */
  number: number;
  /** The life of a session that made it, or null when it came from anywhere else. */
  session: string | null;
  /** Null once the claim has ended. */
  leaseEnds: string | null;
}

export interface Task {
  id: string;
  title: string;
  description: string;
  type: string;
  status: (typeof statuses)[number];
  /** 0 is the most urgent, and 4 the least. */
  priority: number;
  assignee: string | null;
  parent: string | null;
  dependencies: Dependency[];
  labels: string[];
  metadata: Record<string, string>;
  /** The latest claim. */
  claim: Claim | null;
  outcome: Outcome | null;
  closeReason: string | null;
  createdBy: string;
  createdAt: string;
  updatedAt: string;
  closedAt: string | null;
  /** What an imported file said that has no field here, kept for the export. */
  imported?: Record<string, unknown>;
}

/** Every other type of dependency is a note. */
export const blockingTypes: readonly string[] = ["blocks", "conditional-blocks", "waits-for"];

export const parentEdge = "parent-child";

/** These organise work, and nobody claims them. */
export const structuralTypes: readonly string[] = [
  "message",
  "convoy",
  "molecule",
  "gate",
  "session",
  "agent",
  "role",
  "rig",
  "merge-request",
];

export function isWork({ type }: Pick<Task, "type">): boolean {
  return !structuralTypes.includes(type);
}

export function edgesOf({ parent, dependencies }: Task): Dependency[] {
  return parent === null ? dependencies : [...dependencies, { on: parent, type: parentEdge }];
}
