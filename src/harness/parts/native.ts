import { formatPath } from "../../roster/finding.ts";
import type { HarnessId } from "../../roster/harness-ids.ts";
import { isMap } from "../../roster/schema/walk.ts";
import { quote } from "../../roster/text.ts";
import type { Loss } from "../adapter.ts";
import { defined, type Named } from "./wiring.ts";

type Fields = Record<string, unknown>;

const cosmeticKeys = ["color", "nickname_candidates"];

/** Ours come last, for a harness in which the last rule wins. Adds each path where the two differ to `lost`. */
function overlay(native: Fields, ours: Fields, path: readonly string[], lost: string[]): Fields {
  const merged = Object.entries(ours).map(([key, value]) => {
    const theirs = Object.hasOwn(native, key) ? native[key] : value;
    if (theirs === value) return [key, value];
    if (isMap(theirs) && isMap(value)) return [key, overlay(theirs, value, [...path, key], lost)];
    if (JSON.stringify(theirs) !== JSON.stringify(value)) lost.push(formatPath([...path, key]));
    return [key, value];
  });
  const others = Object.entries(native).filter(([key]) => !Object.hasOwn(ours, key));
  return Object.fromEntries(path.length === 0 ? [...merged, ...others] : [...others, ...merged]);
}

/** Our fields and the agent's `native` ones. Ours win, and `forbidden` ones, which could undo a limit, are left out. */
export function withNative(
  id: HarnessId,
  [name, agent]: Named,
  ours: Fields,
  forbidden: readonly string[] = [],
): { fields: Fields; losses: Loss[] } {
  const native = Object.entries(agent.native?.[id] ?? {});
  const lost = native.map(([key]) => key).filter((key) => forbidden.includes(key));
  const allowed = Object.fromEntries(native.filter(([key]) => !forbidden.includes(key)));
  const fields = overlay(allowed, defined(ours), [], lost);
  const reason = (key: string): string =>
    `${quote(key)} is left out, since it would undo what the roster sets`;
  return { fields, losses: lost.map((key) => ({ agent: name, key: "native", reason: reason(key) })) };
}

/** For a launch that takes no agent file, where a native hook or sandbox would otherwise vanish without a word. */
export function nativeNotPassed(id: HarnessId, [name, agent]: Named): Loss[] {
  return Object.keys(agent.native?.[id] ?? {})
    .filter((key) => !cosmeticKeys.includes(key))
    .map((key) => ({
      agent: name,
      key: "native",
      reason: `${quote(key)} applies to it as a subagent, and not at launch`,
    }));
}
