// Whether an order is due. The same look serves for a read, and for the write that acts on it.
import { nextOccasion } from "../../../formulas/cron.ts";
import type { Order, Trigger, Workflows } from "../../../formulas/types.ts";
import type { TeamEvent } from "../../store/events.ts";
import type { View } from "../../store/store.ts";
import type { Work } from "../context.ts";
import { orderMarks, runsOf } from "./order-state.ts";
import { fireOrder } from "./orders.ts";

export interface Verdict {
  /** The order's marks, when they are to change. */
  marks?: Record<string, number>;
  act?: "fire" | "skip";
  event?: TeamEvent | undefined;
  /** When to look again. With none, only an event can change the verdict. */
  next?: number | undefined;
}

const eventsAtOnce = 100;

/** A changed trigger starts afresh, and hosts that disagree about it for a while do not undo each other. */
function markName(trigger: Trigger): string | undefined {
  if (trigger.kind === "cron") return `cron ${trigger.tz} ${trigger.schedule}`;
  return trigger.kind === "event" ? `event ${trigger.type}` : undefined;
}

/** An order that followed its own tasks, or the mail about them, would never stop. */
async function isOwn({ tasks }: View, { name }: Order, { type, subject = "" }: TeamEvent): Promise<boolean> {
  if (type.startsWith("order.")) return subject === name;
  const task = await tasks.get(subject);
  const about = task?.type === "message" ? await tasks.get(task.metadata.task ?? "") : task;
  return about?.metadata.order === name;
}

/** `since` is the `seq` after which an order that is new sees events. A condition's command is not run here. */
export async function lookAt(view: View, order: Order, now: number, since: number): Promise<Verdict> {
  const { trigger, name } = order;
  const marks = (await view.records.get(orderMarks, name)) ?? {};
  // What happens while an order is switched off is not made up for later.
  if (!order.enabled) return Object.keys(marks).length > 0 ? { marks: {} } : {};
  const [last] = await runsOf(view, name);
  const isOpen = last?.outcome === null;
  const key = markName(trigger) ?? "";
  const mark = marks[key];
  const marked = (at: number): Verdict => ({ marks: { ...marks, [key]: at }, next: now });
  switch (trigger.kind) {
    case "manual":
      return {};
    case "condition":
    case "cooldown": {
      const next = last === undefined ? now : Date.parse(last.firedAt) + trigger.intervalMs;
      return isOpen ? {} : next <= now ? { act: "fire" } : { next };
    }
    case "cron": {
      if (mark === undefined) return marked(now);
      const next = nextOccasion(trigger, mark);
      return next !== undefined && next <= now ? { ...marked(now), act: isOpen ? "skip" : "fire" } : { next };
    }
    case "event": {
      if (mark === undefined) return marked(since);
      const page = isOpen
        ? []
        : await view.events.list({ types: [trigger.type], after: mark, limit: eventsAtOnce });
      for (const event of page)
        if (!(await isOwn(view, order, event))) return { ...marked(event.seq), act: "fire", event };
      return page.length === 0 ? {} : marked(page.at(-1)?.seq ?? mark);
    }
  }
}

/** Looks again, now that no other controller can, and does what is due. */
export async function actOn(work: Work, workflows: Workflows, order: Order, since: number): Promise<void> {
  const { marks, act, event } = await lookAt(work, order, Date.parse(work.now), since);
  if (marks !== undefined) await work.records.put(orderMarks, order.name, marks);
  if (act === "fire") await fireOrder(work, workflows, order, order.trigger.kind, event);
  if (act === "skip")
    work.record({
      type: "order.skipped",
      actor: work.actor.name,
      subject: order.name,
      message: "its last run is still open",
    });
}
