// All that a hook needs to know of a project, worked out ahead so that a call need not load it.
import type { HookUse } from "../extensions/hook-events.ts";
import type { Roster } from "../roster/types.ts";

export interface HookPlan extends HookUse {
  detectors: Roster["detectors"];
  mediator: string;
  /** Each agent's escalation target. */
  escalations: Record<string, string>;
}

/** Beside a host's manifest. */
export const hostPlanFile = "hooks.json";

export function own<T>(map: Readonly<Record<string, T>>, key: string | null | undefined): T | undefined {
  return typeof key === "string" && Object.hasOwn(map, key) ? map[key] : undefined;
}
