// Turns a wish for effort into a value that the host lists, or into none.
import { quote } from "../roster/text.ts";
import type { Need } from "./difficulty.ts";
import { type Effort, effortPolicies } from "./schema/profile.ts";

export interface EffortScale {
  /** Lowest first. */
  efforts: readonly string[];
  defaultEffort?: string | undefined;
}

export type EffortRequest = { policy: string } | { value: string } | { need: Need };

const taskPolicies: readonly string[] = [...effortPolicies, "minimal", "standard"];

/** A word is a task's `reasoning_policy`: a policy where there is one of that name, and otherwise a literal. */
export function requestFrom(wish: string | Effort | null | undefined): EffortRequest | undefined {
  if (typeof wish === "string") return taskPolicies.includes(wish) ? { policy: wish } : { value: wish };
  if (wish?.value !== undefined) return { value: wish.value };
  return wish?.policy === undefined ? undefined : { policy: wish.policy };
}

export function resolveEffort(request: EffortRequest, scale: EffortScale): string | undefined {
  const { efforts, defaultEffort } = scale;
  const listed = (...words: string[]): string | undefined =>
    words
      .map((word) =>
        efforts.includes(word) ? word : efforts.find((it) => it.toLowerCase() === word.toLowerCase()),
      )
      .find((it) => it !== undefined);
  const [first, last] = [efforts[0], efforts.at(-1)];
  if ("value" in request) return listed(request.value);
  if ("need" in request) {
    if (request.need === "high") return listed("high", "medium") ?? last;
    return (
      (request.need === "medium" ? listed("medium", "standard", "low") : listed("low", "minimal")) ?? first
    );
  }
  if (request.policy === "highest-supported") return last;
  if (request.policy === "default") return defaultEffort === undefined ? undefined : listed(defaultEffort);
  return (request.policy === "standard" ? listed("medium", "standard") : undefined) ?? first;
}

/** Why a literal cannot be used. No other value is ever put in its place. */
export function unlistedEffort(request: EffortRequest | undefined, scale: EffortScale): string | undefined {
  if (request === undefined || !("value" in request) || resolveEffort(request, scale)) return undefined;
  return `the host does not list the effort ${quote(request.value)}; it lists ${scale.efforts.join(", ") || "none"}`;
}
