// Firing an order. The run's record, the trigger's mark and the work are one transaction, so an occasion is used once.
import { planMolecule } from "../../../formulas/molecule.ts";
import type { Order, Workflows } from "../../../formulas/types.ts";
import { valuesAsEnvironment } from "../../../formulas/variables.ts";
import { refuse } from "../../../roster/finding.ts";
import { quote } from "../../../roster/text.ts";
import type { TeamEvent } from "../../store/events.ts";
import { asController, type Work } from "../context.ts";
import { isAgent } from "../delegation.ts";
import { escalateFor } from "../escalate.ts";
import { type JobResult, jobs } from "./jobs.ts";
import { endRun, orderRuns, type Run, runsKept, runsOf } from "./order-state.ts";
import { formulaNamed, pour } from "./pour.ts";

export function orderEnvironment({ name, vars, written }: Order): Record<string, string> {
  return { ...written.env, ...valuesAsEnvironment(vars), ROSTER_ORDER: name };
}

/** `cause` is what the history says of it. Refuses while the last run is open. */
export async function fireOrder(
  work: Work,
  workflows: Workflows,
  order: Order,
  cause: string,
  event?: TeamEvent,
): Promise<Run> {
  const { name, agent, action, layer } = order;
  const runs = await runsOf(work, name);
  const [last] = runs;
  if (last?.outcome === null) {
    const remedy = last.molecule ? `finish or cancel ${last.molecule}` : "wait for its command";
    refuse("order", `run ${last.number} of ${quote(name)} is still open; ${remedy}`);
  }
  const run: Run = { number: (last?.number ?? 0) + 1, cause, firedAt: work.now, outcome: null };
  if ("formula" in action) {
    const formula = formulaNamed(workflows, action.formula);
    const context =
      event && `This follows event ${event.seq}: ${[event.type, event.subject].filter(Boolean).join(" ")}`;
    const plan = planMolecule(formula, order.vars, work.roster, agent);
    run.molecule = (await pour(asController(work), formula, plan, { order: name, context })).id;
  } else {
    const about = event && {
      ROSTER_EVENT_SEQ: String(event.seq),
      ROSTER_EVENT_TYPE: event.type,
      ROSTER_EVENT_SUBJECT: event.subject ?? "",
    };
    const env = { ...orderEnvironment(order), ...about };
    await work.records.put(jobs, `order ${name}`, { agent, env, ...action, order: name, layer });
  }
  await work.records.put(orderRuns, name, [run, ...runs].slice(0, runsKept));
  const payload = { run: run.number, cause, agent, molecule: run.molecule, event: event?.seq };
  work.record({ type: "order.fired", actor: work.actor.name, subject: name, payload });
  return run;
}

/** Only the first failure in a row escalates, or a frequent order would fill an inbox. */
export async function commandEnded(
  work: Work,
  order: string,
  agent: string,
  { passed, ending, output }: JobResult,
): Promise<void> {
  const [, before] = await runsOf(work, order);
  await endRun(work, order, { outcome: passed ? "done" : "failed", reason: ending, output });
  if (passed || before?.outcome === "failed" || !isAgent(work.roster, agent)) return;
  await escalateFor(work, agent, {
    message: `The command of the order ${quote(order)} ${ending}.\n\n${output}`.trim(),
  });
}
