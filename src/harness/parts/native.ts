import type { HarnessId } from "../../roster/schema/harness.ts";
import { quote } from "../../roster/text.ts";
import type { Loss } from "../adapter.ts";
import { defined, type Named } from "./wiring.ts";

/**
 * Our fields and the agent's `native` ones. Ours win, and so that none can undo a limit, `forbidden` ones are left out.
 */
export function withNative(
  id: HarnessId,
  [name, agent]: Named,
  ours: Record<string, unknown>,
  forbidden: readonly string[] = [],
): { fields: Record<string, unknown>; losses: Loss[] } {
  const fields = defined(ours);
  const native = Object.entries(agent.native?.[id] ?? {});
  const isKept = ([key]: [string, unknown]): boolean =>
    !Object.hasOwn(fields, key) && !forbidden.includes(key);
  return {
    fields: { ...fields, ...Object.fromEntries(native.filter(isKept)) },
    losses: native
      .filter((entry) => !isKept(entry))
      .map(([key]) => ({
        agent: name,
        key: "native",
        reason: `${quote(key)} is left out, since it would undo what the roster sets`,
      })),
  };
}
