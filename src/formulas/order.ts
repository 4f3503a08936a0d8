// Reads an order, and judges it against the team and the formulas.
import { RosterError } from "../roster/finding.ts";
import { type OrderInput, orderFileSchema } from "../roster/schema/order.ts";
import { suggester } from "../roster/suggest.ts";
import { isBlank, memberName, quote } from "../roster/text.ts";
import type { Roster } from "../roster/types.ts";
import { isTimeZone, scheduleFault } from "./cron.ts";
import { readDuration } from "./duration.ts";
import { eventTypeFault } from "./event-types.ts";
import { type Report, reporter, shaped } from "./faults.ts";
import { planMolecule } from "./molecule.ts";
import { pathsInCommand } from "./named-files.ts";
import type { Reading } from "./steps.ts";
import type { Definition, Fault, Formula, Order, Trigger } from "./types.ts";
import { checkVariable, placeholdersIn } from "./variables.ts";

const defaultMs = { exec: 300_000, check: 10_000, poll: 30_000 };

/** The keys of each trigger. It needs the first. */
const triggerKeys: Record<Trigger["kind"], (keyof OrderInput)[]> = {
  cooldown: ["interval"],
  cron: ["schedule", "tz"],
  condition: ["check", "interval", "check_timeout"],
  event: ["on"],
  manual: [],
};

function triggerOf(written: OrderInput, report: Report): Trigger {
  const kind = written.trigger ?? written.gate;
  if (kind === undefined) {
    report([], `an order needs a \`trigger\`: ${Object.keys(triggerKeys).map(quote).join(", ")}`);
    return { kind: "manual" };
  }
  const [needed] = triggerKeys[kind];
  if (needed !== undefined && isBlank(String(written[needed] ?? "")))
    report([needed], `the trigger ${quote(kind)} needs ${quote(needed)}`);
  for (const key of new Set(Object.values(triggerKeys).flat())) {
    if (written[key] !== undefined && !triggerKeys[kind].includes(key))
      report([key], `the trigger ${quote(kind)} does not use ${quote(key)}; remove it`);
  }
  const intervalMs = readDuration(written.interval, ["interval"], report) ?? defaultMs.poll;
  const { schedule = "", tz = "UTC", check = "", on = "" } = written;
  switch (kind) {
    case "cooldown":
      return { kind, intervalMs };
    case "cron": {
      const fault = isBlank(schedule) ? undefined : scheduleFault(schedule);
      if (fault !== undefined) report(["schedule"], `${quote(schedule)} ${fault}`);
      if (!isTimeZone(tz)) report(["tz"], `${quote(tz)} is not a time zone; write one such as Europe/Paris`);
      return { kind, schedule, tz };
    }
    case "condition": {
      const timeoutMs = readDuration(written.check_timeout, ["check_timeout"], report) ?? defaultMs.check;
      return { kind, check, intervalMs, timeoutMs };
    }
    case "event": {
      const type = on.replace(/^bead\./, "task.");
      const fault = isBlank(on) ? undefined : eventTypeFault(type);
      if (fault !== undefined) report(["on"], `this order will never fire, as ${fault}`, "warning");
      return { kind, type };
    }
    case "manual":
      return { kind };
  }
}

function checkCommands(written: OrderInput, { layer }: Definition, { read }: Reading, report: Report): void {
  for (const name of Object.keys(written.env ?? {}).filter((it) => !/^(?!ROSTER_)[A-Za-z_]\w*$/.test(it)))
    report(
      ["env", name],
      `${quote(name)} cannot be set; use letters, digits and \`_\`, and do not start with ROSTER_`,
    );
  for (const key of ["exec", "check"] as const) {
    const name = placeholdersIn(written[key]).find((it) => Object.hasOwn(written.vars ?? {}, it));
    if (name !== undefined)
      report(
        [key],
        `no command is built from a variable; write "$ROSTER_VAR_${name}" in place of {{${name}}}`,
      );
    for (const path of read === undefined ? [] : pathsInCommand(written[key])) {
      const found = read?.(layer, path) ?? { fault: "does not exist" };
      if ("fault" in found)
        report([key], `${quote(path)} ${found.fault}, so it will not reach a host`, "warning");
    }
  }
}

export function readOrder(definition: Definition, reading: Reading): Order | undefined {
  const written = shaped(orderFileSchema, definition, reading.faults)?.order;
  if (written === undefined) return undefined;
  const { name, layer, file } = definition;
  const report = reporter(reading.faults, "order", { layer, file, path: ["order"] });
  for (const [key, alias] of [["trigger", "gate"] as const, ["agent", "pool"] as const]) {
    if (written[key] !== undefined && written[alias] !== undefined)
      report([alias], `${quote(alias)} is another name for ${quote(key)}; keep one`);
  }
  const { formula, exec = "", vars = {}, enabled = true } = written;
  if ((formula === undefined) === isBlank(exec)) report([], "an order has either `formula` or `exec`");
  for (const key of Object.keys(vars))
    checkVariable(
      key,
      { default: vars[key] },
      reporter(reading.faults, "order", { layer, file, path: ["order", "vars"] }),
    );
  checkCommands(written, definition, reading, report);
  const timeoutMs = readDuration(written.timeout, ["timeout"], report) ?? defaultMs.exec;
  const action = formula === undefined ? { exec, timeoutMs } : { formula };
  const agent = memberName(written.agent ?? written.pool ?? "");
  return { name, layer, file, written, agent, enabled, trigger: triggerOf(written, report), action, vars };
}

/** `formulas` has undefined for one that could not be read, which has been reported already. */
export function checkOrder(
  order: Order,
  roster: Roster,
  formulas: ReadonlyMap<string, Formula | undefined>,
  faults: Fault[],
): void {
  const { layer, file, agent, action, written } = order;
  const severity = order.enabled ? "error" : "warning";
  const report = reporter(faults, "order", { layer, file, path: ["order"] });
  const hasAgent = Object.hasOwn(roster.agents, agent);
  if (agent === "") report([], 'an order runs as an agent; add `agent = "<name>"`', severity);
  else if (!hasAgent) {
    const advice = suggester(Object.keys(roster.agents))(agent);
    report([written.agent ? "agent" : "pool"], `there is no agent ${quote(agent)}; ${advice}`, severity);
  }
  if (!("formula" in action)) return;
  if (!formulas.has(action.formula)) {
    const advice = suggester([...formulas.keys()])(action.formula);
    report(["formula"], `there is no formula ${quote(action.formula)}; ${advice}`, severity);
  }
  const formula = formulas.get(action.formula);
  try {
    if (formula !== undefined && hasAgent) planMolecule(formula, order.vars, roster, agent);
  } catch (error) {
    if (!(error instanceof RosterError)) throw error;
    for (const { rule, message } of error.findings)
      reporter(faults, rule, { layer, file })(["order", "formula"], message, severity);
  }
}
