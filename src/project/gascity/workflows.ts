// The formulas and orders of a Gas City pack. It has no delegation keys, so each becomes a name.
import type { Output } from "../../files/plan.ts";
import { formatToml } from "../../files/toml.ts";
import { blockersOf, groupIds } from "../../formulas/graph.ts";
import { handedTo, ownersOf } from "../../formulas/handoffs.ts";
import { withPathsMoved } from "../../formulas/named-files.ts";
import { runTargetKey } from "../../formulas/steps.ts";
import type { Formula, Order, Workflows } from "../../formulas/types.ts";
import { substitute, valuesAsEnvironment } from "../../formulas/variables.ts";
import type { FormulaInput, StepInput } from "../../roster/schema/formula.ts";
import { quote } from "../../roster/text.ts";
import { addressOf, loss, type Pack, type Part } from "./agents.ts";

/** The types that Gas City has too, where a task is a bead. */
const sharedEvents =
  /^(task\.(created|updated|closed)|convoy\.(created|closed)|order\.(fired|completed|failed)|session\.(stopped|crashed|quarantined|suspended)|(mail|controller)\.\w+)$/;

function assetPath(path: string): string {
  return path.startsWith("assets/") ? path : `assets/${path}`;
}

/** Flat, since Gas City's workflows give `children` no order. `values` become the defaults. */
function formulaFor(
  pack: Pack,
  formula: Formula,
  owner: string,
  values: Record<string, string>,
): FormulaInput {
  const { wisp_ttl: _, contract: __, version: ___, steps: written = [], ...top } = formula.written;
  const vars = Object.fromEntries([
    ...Object.entries(formula.vars),
    ...Object.entries(values).map(([name, value]) => [
      name,
      { ...formula.vars[name], required: undefined, default: value },
    ]),
  ]) as Formula["vars"];
  const defaults = new Map(
    Object.entries(vars).flatMap(([name, it]) => (it.default === undefined ? [] : [[name, it.default]])),
  );
  const blockers = blockersOf(formula.steps);
  const byId = new Map(formula.steps.map((step) => [step.id, step]));
  const flatten = (input: StepInput, outer?: string): StepInput[] => {
    const {
      children = [],
      assignee: _assignee,
      depends_on: _needs,
      ralph,
      check = ralph,
      condition = outer,
      ...rest
    } = input;
    const { assignee, metadata } = byId.get(rest.id) ?? {};
    const to = assignee && handedTo(pack.roster, owner, substitute(assignee, defaults));
    const target = to ? addressOf(pack, to) : assignee;
    const step: StepInput = {
      ...rest,
      condition,
      needs: blockers.get(rest.id),
      metadata: target ? { ...metadata, [runTargetKey]: target } : rest.metadata,
      check: check && { ...check, check: { ...check.check, mode: "exec" } },
    };
    return [...children.flatMap((child) => flatten(child, condition)), step];
  };
  return {
    ...top,
    requires: { formula_compiler: ">=2.0.0" },
    vars,
    steps: written.flatMap((it) => flatten(it)),
  };
}

function formulaPart(pack: Pack, formula: Formula): Part {
  const { name, steps, written, unsupported } = formula;
  const [owner = "", ...others] = ownersOf(formula, pack.roster);
  const content = formatToml(unsupported.length > 0 ? written : formulaFor(pack, formula, owner, {}));
  const routes = (as: string): string =>
    steps.map(({ assignee }) => assignee && handedTo(pack.roster, as, assignee)).join();
  const notes = [
    others.some((other) => routes(other) !== routes(owner)) &&
      `its steps go where the delegation map of ${quote(owner)} sends them, whoever is slung it`,
    steps.some(({ assignee }) => assignee?.includes("{{")) &&
      "an assignee with a variable is fixed at the default, or else must be given as a full name",
    groupIds(steps).size > 1 && "a step with children is a task of its own, after them",
    steps.some(({ needs }) => needs.length > 0) &&
      "a step that fails or is left out by its condition does not hold back those that need it",
    ...steps.flatMap(({ check }) =>
      check?.layer
        ? [
            `the check ${quote(check.path)} is looked for in the city and gets no ROSTER_VAR_ values; copy ${assetPath(check.path)} there`,
          ]
        : [],
    ),
    written.wisp_ttl !== undefined && "`wisp_ttl` is left out; set it in the city",
  ];
  return {
    files: [{ path: `formulas/${name}.toml`, content }],
    losses: notes.flatMap((note) => (note ? [loss(`in the formula ${quote(name)}, ${note}`)] : [])),
  };
}

/** An order that sets variables or routes steps in its own way gets a formula of its own. */
function orderPart(pack: Pack, order: Order, { formulas }: Workflows): Part {
  const { name, agent, trigger, vars, written } = order;
  const formula = formulas.get(written.formula ?? "");
  const fitted = formula && formulaFor(pack, formula, agent, vars);
  const needsOwn = formula && formatToml(fitted) !== formulaPart(pack, formula).files[0]?.content;
  const formulaName = needsOwn ? `${formula.name}-for-${name}` : written.formula;
  const moved = (command?: string): string | undefined => command && withPathsMoved(command, assetPath);
  const env = { ...written.env, ...valuesAsEnvironment(vars) };
  const table = {
    description: written.description,
    trigger: trigger.kind,
    interval: trigger.kind === "cooldown" ? written.interval && `${trigger.intervalMs / 1000}s` : undefined,
    schedule: written.schedule,
    check: moved(written.check),
    on: trigger.kind === "event" ? trigger.type.replace(/^task\./, "bead.") : undefined,
    formula: formulaName,
    pool: formulaName && addressOf(pack, agent),
    exec: moved(written.exec),
    timeout: written.timeout,
    enabled: written.enabled,
    scope: "city",
    env: written.exec && Object.keys(env).length > 0 ? env : undefined,
  };
  const notes = [
    (written.exec ?? written.check) !== undefined &&
      `commands run as the city's user, not as ${quote(agent)}`,
    trigger.kind === "cron" && `the schedule is read in the city's time zone, not in ${trigger.tz}`,
    trigger.kind === "event" &&
      !sharedEvents.test(trigger.type) &&
      `Gas City is not known to record ${quote(trigger.type)}, so it may never fire`,
    trigger.kind === "condition" && "the city decides how often the condition is tried, and for how long",
  ];
  const own = needsOwn
    ? [{ path: `formulas/${formulaName}.toml`, content: formatToml({ ...fitted, formula: formulaName }) }]
    : [];
  return {
    files: [{ path: `orders/${name}.toml`, content: formatToml({ order: table }) }, ...own],
    losses: notes.flatMap((note) => (note ? [loss(`in the order ${quote(name)}, ${note}`)] : [])),
  };
}

export function workflowParts(pack: Pack, workflows: Workflows, scripts: readonly Output[]): Part[] {
  return [
    ...[...workflows.formulas.values()].map((formula) => formulaPart(pack, formula)),
    ...[...workflows.orders.values()].map((order) => orderPart(pack, order, workflows)),
    { files: scripts.map((script) => ({ ...script, path: assetPath(script.path) })), losses: [] },
  ];
}
