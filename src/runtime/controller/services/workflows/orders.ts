import type { Order, Workflows } from "../../../../formulas/types.ts";
import { controllerActor } from "../../../work/context.ts";
import { runsOf } from "../../../work/workflows/order-state.ts";
import { orderEnvironment } from "../../../work/workflows/orders.ts";
import { actOn, lookAt } from "../../../work/workflows/triggers.ts";
import type { Team } from "../../team.ts";
import { execute, shellExecution } from "./commands.ts";

/** Gives the turn of one order, which says when it wants the next. It looks before it writes. */
export function orderTurn(
  team: Team,
  workflows: Workflows,
  order: Order,
  since: number,
  signal: AbortSignal,
): () => Promise<number | undefined> {
  const { store, runners } = team;
  const { trigger, agent, name } = order;
  const now = (): number => store.clock().getTime();
  let tryAgainAt = 0;
  let reported = "";

  return async () => {
    const condition = order.enabled && trigger.kind === "condition" ? trigger : undefined;
    if (condition !== undefined && now() < tryAgainAt) return tryAgainAt;
    if (condition !== undefined && !runners.has(agent)) return undefined;
    const { marks, act, next, runs } = await store.read(async (view) => ({
      runs: await runsOf(view, name),
      ...(await lookAt(view, order, now(), since)),
    }));
    if (marks === undefined && act === undefined) return next;

    if (condition !== undefined) {
      const limits = { env: orderEnvironment(order), timeoutMs: condition.timeoutMs };
      const result = await execute(
        team,
        agent,
        shellExecution(team, order.layer, condition.check, limits),
        signal,
      );
      tryAgainAt = now() + condition.intervalMs;
      // Not being met is what a condition is for, but one that cannot answer would otherwise never be noticed.
      const trouble =
        result === undefined || result.answered ? "" : `order ${name}: its condition ${result.ending}`;
      if (trouble !== "" && trouble !== reported) team.log(trouble);
      reported = trouble;
      if (!result?.passed) return tryAgainAt;
    }
    await team.work(controllerActor, async (work) => {
      // A run that began while the condition was tried may have dealt with what it saw.
      const isStale = condition !== undefined && (await runsOf(work, name))[0]?.number !== runs[0]?.number;
      if (!isStale) await actOn(work, workflows, order, since);
    });
    return now();
  };
}
