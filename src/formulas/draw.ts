// A formula's graph as text, with one lane for each step that others still wait for, like `git log --graph`.
import { blockersOf, groupIds, inWorkingOrder } from "./graph.ts";
import type { Step } from "./types.ts";

/** A wider graph is a plain list: each line still says what it needs. */
const mostLanes = 24;

function caption(step: Step, isGroup: boolean): string {
  const notes = [
    step.needs.length > 0 && `needs ${step.needs.join(", ")}`,
    isGroup && "group",
    step.parent !== undefined && `in ${step.parent}`,
    step.assignee !== undefined && `to ${step.assignee}`,
    step.condition !== undefined && `if ${step.condition}`,
    step.check !== undefined && `check ${step.check.path}`,
    step.attempts > 1 && `${step.attempts} attempts`,
    step.unsupported.length > 0 && `unsupported: ${step.unsupported.join(", ")}`,
  ].filter(Boolean);
  return `${step.id}: ${step.title}${notes.length > 0 ? ` (${notes.join("; ")})` : ""}`.replace(/\s+/g, " ");
}

/** A step's lane runs down to the last step that needs it. A row joins its step to the lanes that it needs. */
export function drawSteps(steps: readonly Step[]): string[] {
  const { ordered, cycle } = inWorkingOrder(steps);
  const [groups, blockers] = [groupIds(steps), blockersOf(steps)];
  const plainList = steps.map((step) => `● ${caption(step, groups.has(step.id))}`);
  if (cycle !== undefined || ordered.length < steps.length) return plainList;
  const lastUse = new Map(
    ordered.flatMap(({ id }) => blockers.get(id)?.map((it) => [it, id] as const) ?? []),
  );
  const lanes: (string | undefined)[] = [];
  const rows = ordered.map(({ id }) => {
    const needed = lanes.flatMap((lane, at) =>
      lane !== undefined && blockers.get(id)?.includes(lane) ? [at] : [],
    );
    const ending = needed.filter((at) => lastUse.get(lanes[at] ?? "") === id);
    const own = ending[0] ?? (lanes.includes(undefined) ? lanes.indexOf(undefined) : lanes.length);
    const [left, right] = [Math.min(own, ...needed), Math.max(own, ...needed)];
    const cells = Array.from({ length: Math.max(lanes.length, own + 1) }, (_, at) => {
      const side = at === left ? 0 : at === right ? 2 : 1;
      const isCrossed = at > left && at < right;
      let glyph = lanes[at] === undefined ? (isCrossed ? "─" : " ") : "│";
      if (needed.includes(at)) glyph = (ending.includes(at) ? "╰┴╯" : "├┼┤").charAt(side);
      return (at === own ? "●" : glyph) + (at >= left && at < right ? "─" : " ");
    });
    for (const at of ending) lanes[at] = undefined;
    lanes[own] = lastUse.has(id) ? id : undefined;
    return cells.join("");
  });
  if (lanes.length > mostLanes) return plainList;
  return ordered.map((step, at) => rows[at]?.padEnd(lanes.length * 2) + caption(step, groups.has(step.id)));
}
