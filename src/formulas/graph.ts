// The order of a formula's steps. A step with children is a group: it is no work itself, and ends when they have.
import { suggester } from "../roster/suggest.ts";
import { quote } from "../roster/text.ts";
import { reporter } from "./faults.ts";
import type { Fault, Step } from "./types.ts";

export function groupIds(steps: readonly Step[]): Set<string | undefined> {
  return new Set(steps.map(({ parent }) => parent));
}

/** What each step waits for directly: its `needs`, those of the groups around it, and its own children. */
export function blockersOf(steps: readonly Step[]): Map<string, string[]> {
  const inherited = new Map<string | undefined, string[]>();
  const blockers = new Map<string, string[]>();
  for (const { id, needs, parent } of steps) {
    const all = [...new Set([...(inherited.get(parent) ?? []), ...needs])];
    inherited.set(id, all);
    blockers.set(id, [...all]);
    if (parent !== undefined) blockers.get(parent)?.push(id);
  }
  return blockers;
}

/** Each step after all that it waits for, and otherwise as written. Steps on or behind a cycle are left out. */
export function inWorkingOrder(steps: readonly Step[]): { ordered: Step[]; cycle?: string[] } {
  const blockers = blockersOf(steps);
  const byId = new Map(steps.map((step) => [step.id, step]));
  const ordered = new Set<Step>();
  const trail = new Set<string>();
  const visit = (id: string): string[] | undefined => {
    const step = byId.get(id);
    if (step === undefined || ordered.has(step)) return undefined;
    if (trail.has(id)) return [...[...trail].slice([...trail].indexOf(id)), id];
    trail.add(id);
    for (const blocker of blockers.get(id) ?? []) {
      const cycle = visit(blocker);
      if (cycle !== undefined) return cycle;
    }
    trail.delete(id);
    ordered.add(step);
    return undefined;
  };
  for (const { id } of steps) {
    const cycle = visit(id);
    if (cycle !== undefined) return { ordered: [...ordered], cycle };
  }
  return { ordered: [...ordered] };
}

export function checkGraph(steps: readonly Step[], faults: Fault[]): void {
  const ids = new Set<string>();
  const report = ({ origin }: Step, key: string, message: string): void =>
    reporter(faults, "formula", origin)([key], message);
  for (const step of steps) {
    if (ids.has(step.id)) report(step, "id", `two steps have the id ${quote(step.id)}`);
    ids.add(step.id);
  }
  const suggest = suggester([...ids]);
  for (const step of steps) {
    for (const need of step.needs.filter((id) => !ids.has(id)))
      report(step, "needs", `${quote(step.id)} needs ${quote(need)}, which is no step; ${suggest(need)}`);
  }
  const cycle = ids.size === steps.length ? inWorkingOrder(steps).cycle : undefined;
  const first = steps.find(({ id }) => id === cycle?.[0]);
  if (first !== undefined)
    report(first, "needs", `these steps wait for each other: ${cycle?.map(quote).join(" -> ")}`);
}
