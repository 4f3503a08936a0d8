// Orders, commands and wisps, each woken by the events that concern it or at its time.
import { setMaxListeners } from "node:events";
import type { Order } from "../../../../formulas/types.ts";
import type { TeamEvent } from "../../../store/events.ts";
import { controllerActor } from "../../../work/context.ts";
import { purgeWisp, spentWisps } from "../../../work/workflows/end.ts";
import { type Team, workflowsOf } from "../../team.ts";
import { Alarm } from "./alarm.ts";
import { startJobs } from "./commands.ts";
import { orderTurn } from "./orders.ts";

const alwaysFollowed = ["config.reloaded", "order.*", "check.queued", "molecule.closed"];

async function purgeWisps(team: Team): Promise<number> {
  let next = Number.POSITIVE_INFINITY;
  for (const [id, { expires }] of await team.store.read(({ records }) => records.all(spentWisps))) {
    if (expires > team.store.clock().getTime()) next = Math.min(next, expires);
    else await team.work(controllerActor, (work) => purgeWisp(work, id));
  }
  return next;
}

function concerns({ name, trigger }: Order, { type, subject }: TeamEvent): boolean {
  if (type.startsWith("order.") && subject === name) return true;
  if (trigger.kind !== "event") return false;
  return trigger.type.endsWith(".*") ? type.startsWith(trigger.type.slice(0, -1)) : type === trigger.type;
}

/** Keeps the orders of the config in force until that is replaced. Returns the `seq` that it has followed up to. */
async function keepOrders(
  team: Team,
  since: number,
  signal: AbortSignal,
  onEvent: (event: TeamEvent) => void,
): Promise<number> {
  const { config } = team;
  const workflows = workflowsOf(team);
  const round = new AbortController();
  const end = (): void => round.abort();
  setMaxListeners(0, round.signal);
  signal.addEventListener("abort", end);
  const alarms = new Map([...workflows.orders.values()].map((order) => [order, new Alarm()]));
  const turns = [...alarms].map(([order, alarm]) =>
    alarm.repeat(
      team,
      round.signal,
      `order ${order.name}`,
      orderTurn(team, workflows, order, since, round.signal),
    ),
  );
  const types = [
    ...alwaysFollowed,
    ...[...alarms.keys()].flatMap(({ trigger }) => (trigger.kind === "event" ? [trigger.type] : [])),
  ];
  const unsubscribe = team.runners.onChange((agent) => {
    for (const [order, alarm] of alarms)
      if (order.agent === agent && order.trigger.kind === "condition") alarm.ring();
  });
  let after = since;
  // It is an alarm only so that a lost connection to the store is retried without disturbing the rest.
  await new Alarm().repeat(team, round.signal, "workflows", async () => {
    for await (const page of team.store.events({ types, after }, round.signal)) {
      for (const event of page) {
        after = event.seq;
        onEvent(event);
        if (event.type === "config.reloaded" && team.config !== config) return void end();
        for (const [order, alarm] of alarms)
          if (event.type === "config.reloaded" || concerns(order, event)) alarm.ring();
      }
    }
    return undefined;
  });
  await Promise.all(turns);
  unsubscribe();
  signal.removeEventListener("abort", end);
  return after;
}

export async function runWorkflows(team: Team, signal: AbortSignal): Promise<void> {
  let since = await team.store.read(({ events }) => events.latestSeq());
  const [commands, wisps] = [new Alarm(), new Alarm()];
  const running = new Set<Promise<void>>();
  const turns = [
    commands.repeat(team, signal, "commands", () => startJobs(team, running, signal)),
    wisps.repeat(team, signal, "wisps", () => purgeWisps(team)),
  ];
  const onEvent = ({ type }: TeamEvent): void => {
    if (["config.reloaded", "order.fired", "check.queued"].includes(type)) commands.ring();
    if (["config.reloaded", "molecule.closed"].includes(type)) wisps.ring();
  };
  const unsubscribe = team.runners.onChange(() => commands.ring());
  while (!signal.aborted) since = await keepOrders(team, since, signal, onEvent);
  unsubscribe();
  await Promise.all(turns);
  await Promise.all(running);
}
