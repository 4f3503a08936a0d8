// What changed among a project's formulas, its orders and the scripts that they run. Pure.
import type { Formula, Order, Workflows } from "../formulas/types.ts";
import { compareBytes } from "../roster/text.ts";
import { type Difference, difference } from "./compare.ts";
import { edits } from "./edits.ts";

export interface WorkflowState extends Workflows {
  /** A digest of each script, by its path. */
  scripts: ReadonlyMap<string, string>;
}

export const noWorkflows: WorkflowState = { formulas: new Map(), orders: new Map(), scripts: new Map() };

/** The keys of an order that decide what its commands do, as whom, and whether at all. */
const commandKeys = new Set(["exec", "check", "env", "vars", "agent", "pool", "enabled"]);

function orderDifferences(path: string[], before?: Order, after?: Order): Difference[] {
  const runsCommand = after?.enabled && (after.written.exec ?? after.written.check) !== undefined;
  if (before === undefined || after === undefined) {
    const edit = { path, before: before?.written, after: after?.written };
    return [difference(null, edit, runsCommand ? "runs a command unasked" : null)];
  }
  return edits(undefined, before.written, after.written, path).map((edit) =>
    difference(
      null,
      edit,
      runsCommand && commandKeys.has(edit.path[2] ?? "") ? "changes a command that runs unasked" : null,
    ),
  );
}

/** Steps go by their ids, so that one which is inserted does not show as a change to all that follow. */
function withoutChecks({ written, steps }: Formula): object {
  const byId = steps.map(({ id, origin: _, check, ...step }) => [
    id,
    { ...step, timeoutMs: check?.timeoutMs },
  ]);
  return { ...written, steps: Object.fromEntries(byId) };
}

function checksOf(formula?: Formula): object {
  return Object.fromEntries(
    (formula?.steps ?? []).flatMap(({ id, check, assignee }) =>
      check ? [[id, { check: assignee === undefined ? check.path : `${check.path}, for ${assignee}` }]] : [],
    ),
  );
}

function formulaDifferences(path: string[], before?: Formula, after?: Formula): Difference[] {
  const steps = [...path, "steps"];
  const ids = (formula?: Formula): string[] | undefined => formula?.steps.map(({ id }) => id);
  const others =
    before === undefined || after === undefined
      ? [{ path: steps, before: ids(before), after: ids(after) }]
      : edits(undefined, withoutChecks(before), withoutChecks(after), path);
  return [
    ...edits(undefined, checksOf(before), checksOf(after), steps).map((edit) =>
      difference(null, edit, edit.after === undefined ? null : "runs a script to check a step"),
    ),
    ...others.map((edit) => difference(null, edit, null)),
  ];
}

function scriptDifferences(path: string[], before?: string, after?: string): Difference[] {
  if (after === undefined || after === before) return [];
  return [difference(null, { path, before, after }, "has new code in a script that it runs")];
}

function byName<T>(
  key: string,
  before: ReadonlyMap<string, T>,
  after: ReadonlyMap<string, T>,
  compare: (path: string[], before?: T, after?: T) => Difference[],
): Difference[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .sort(compareBytes)
    .flatMap((name) => compare([key, name], before.get(name), after.get(name)));
}

export function compareWorkflows(before: WorkflowState, after: WorkflowState): Difference[] {
  return [
    ...byName("orders", before.orders, after.orders, orderDifferences),
    ...byName("formulas", before.formulas, after.formulas, formulaDifferences),
    ...byName("scripts", before.scripts, after.scripts, scriptDifferences),
  ];
}
