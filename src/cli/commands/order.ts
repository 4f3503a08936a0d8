import type { Trigger } from "../../formulas/types.ts";
import type { OrderStatus } from "../../runtime/controller/operations/orders.ts";
import type { Run } from "../../runtime/work/workflows/order-state.ts";
import type { ExitCode } from "../command.ts";
import { table } from "../table.ts";
import { report, type TeamOptions } from "../team-client.ts";

function when(trigger: Trigger): string {
  switch (trigger.kind) {
    case "cooldown":
      return `every ${trigger.intervalMs / 1000}s`;
    case "cron":
      return `cron ${trigger.schedule} (${trigger.tz})`;
    case "condition":
      return `if ${trigger.check}`;
    case "event":
      return `on ${trigger.type}`;
    case "manual":
      return "manual";
  }
}

function fields({
  name,
  agent,
  enabled,
  trigger,
  action,
  lastRun,
  nextAt,
}: OrderStatus): Record<string, string> {
  return {
    order: name,
    agent,
    trigger: enabled ? when(trigger) : "switched off",
    last: lastRun === null ? "never" : `${lastRun.outcome ?? "open"} ${lastRun.firedAt}`,
    next: nextAt ?? "-",
    does: "formula" in action ? `formula ${action.formula}` : action.exec,
  };
}

function runRow({ number, firedAt, cause, outcome, molecule, reason }: Run): string[] {
  return [String(number), firedAt, cause, outcome ?? "open", [molecule, reason].filter(Boolean).join(" ")];
}

export function list(options: TeamOptions): Promise<ExitCode> {
  return report(options, "order.list", {}, (orders) => {
    const rows = orders.map(fields);
    return table([
      ...rows.slice(0, 1).map((row) => Object.keys(row).map((key) => key.toUpperCase())),
      ...rows.map(Object.values),
    ]);
  });
}

export function show(options: TeamOptions, [name]: [string]): Promise<ExitCode> {
  return report(options, "order.show", { name }, (order) => {
    const { description, file, lastRun } = order;
    const rows = Object.entries({ ...fields(order), file, description }).filter(([, text]) => text !== "");
    return [...table(rows), ...(lastRun?.output ? ["", lastRun.output] : [])];
  });
}

export function history(options: TeamOptions, [name]: [string]): Promise<ExitCode> {
  return report(options, "order.history", { name }, (runs) => table(runs.map(runRow)));
}

export function run(options: TeamOptions, [name]: [string]): Promise<ExitCode> {
  return report(options, "order.run", { name }, ({ number, molecule }) => [
    `${name} fired: run ${number}${molecule ? `, ${molecule}` : ""}`,
  ]);
}
