// What is remembered of each order. Every controller of a store reads and changes the same records.
import type { RecordKind } from "../../store/records.ts";
import type { View } from "../../store/store.ts";
import type { Outcome } from "../../store/task.ts";
import type { Work } from "../context.ts";

export interface Run {
  number: number;
  /** The trigger, or `manual`. */
  cause: string;
  firedAt: string;
  molecule?: string | undefined;
  /** Null until it ends. */
  outcome: Outcome | null;
  endedAt?: string;
  reason?: string;
  /** The end of what its command printed. */
  output?: string | undefined;
}

/** Newest first. */
export const orderRuns: RecordKind<Run[]> = { name: "order-runs" };

/** How far each order has dealt with a schedule (a time) or a type of event (a `seq`). */
export const orderMarks: RecordKind<Record<string, number>> = { name: "order-marks" };

export const runsKept = 20;

export async function runsOf({ records }: View, order: string): Promise<Run[]> {
  return (await records.get(orderRuns, order)) ?? [];
}

export async function endRun(
  work: Work,
  order: string,
  end: { outcome: Outcome; reason: string; output?: string },
): Promise<void> {
  const [run, ...earlier] = await runsOf(work, order);
  if (run?.outcome !== null) return;
  await work.records.put(orderRuns, order, [{ ...run, ...end, endedAt: work.now }, ...earlier]);
  work.record({
    type: end.outcome === "done" ? "order.completed" : "order.failed",
    actor: work.actor.name,
    subject: order,
    payload: { run: run.number, outcome: end.outcome },
  });
}
