import * as z from "zod";
import type { Order } from "../../../formulas/types.ts";
import { refuse } from "../../../roster/finding.ts";
import { suggester } from "../../../roster/suggest.ts";
import { quote } from "../../../roster/text.ts";
import * as field from "../../protocol/fields.ts";
import type { View } from "../../store/store.ts";
import type { Actor } from "../../work/context.ts";
import { assignee } from "../../work/delegation.ts";
import { type Run, runsOf } from "../../work/workflows/order-state.ts";
import { fireOrder } from "../../work/workflows/orders.ts";
import { lookAt } from "../../work/workflows/triggers.ts";
import { operation } from "../operation.ts";
import { type Team, workflowsOf } from "../team.ts";

export interface OrderStatus
  extends Pick<Order, "name" | "layer" | "file" | "agent" | "enabled" | "trigger" | "action" | "vars"> {
  description: string;
  lastRun: Run | null;
  /** When it is next due, if a clock decides that. */
  nextAt: string | null;
}

const byName = z.strictObject({ name: field.name.describe("The order's name.") });

function orderNamed(team: Team, name: string): Order {
  const { orders } = workflowsOf(team);
  const absent = `the controller has no order ${quote(name)} (a new file needs \`roster reload\`)`;
  return orders.get(name) ?? refuse("order", `${absent}; ${suggester([...orders.keys()])(name)}`);
}

/** A command ran with its agent's secrets, so other agents do not see what it printed. */
async function historyFor(view: View, actor: Actor, { name, agent }: Order): Promise<Run[]> {
  const runs = await runsOf(view, name);
  return actor.operator || actor.name === agent ? runs : runs.map(({ output: _, ...run }) => run);
}

function statusOf({ store }: Team, actor: Actor, order: Order): Promise<OrderStatus> {
  const { name, layer, file, agent, enabled, trigger, action, vars, written } = order;
  return store.read(async (view) => {
    const [lastRun = null] = await historyFor(view, actor, order);
    const isTimed = trigger.kind === "cron" || trigger.kind === "cooldown";
    const { next } = isTimed ? await lookAt(view, order, store.clock().getTime(), 0) : {};
    const nextAt = next === undefined ? null : new Date(next).toISOString();
    return {
      name,
      description: written.description ?? "",
      layer,
      file,
      agent,
      enabled,
      trigger,
      action,
      vars,
      lastRun,
      nextAt,
    };
  });
}

export const orderOperations = {
  "order.list": operation({
    input: z.strictObject({}),
    run: ({ team, actor }) =>
      Promise.all([...workflowsOf(team).orders.values()].map((order) => statusOf(team, actor, order))),
  }),

  "order.show": operation({
    input: byName,
    run: ({ team, actor }, { name }) => statusOf(team, actor, orderNamed(team, name)),
  }),

  "order.history": operation({
    input: byName,
    run: ({ team, actor }, { name }) =>
      team.store.read((view) => historyFor(view, actor, orderNamed(team, name))),
  }),

  /** For whoever may hand work to the order's agent. */
  "order.run": operation({
    input: byName,
    run: ({ team, actor }, { name }) =>
      team.work(actor, (work) => {
        const order = orderNamed(team, name);
        assignee(work.roster, actor, `@${order.agent}`);
        if (!order.enabled)
          refuse("order", `${quote(name)} is switched off; remove \`enabled = false\` and reload`);
        return fireOrder(work, workflowsOf(team), order, "manual");
      }),
  }),
};
