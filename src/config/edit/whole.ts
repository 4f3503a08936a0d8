// A config as one value, with its agents under `agents`, and what an edit should make of it. Pure.
import { clean } from "../../roster/clean.ts";
import type { Path } from "../../roster/finding.ts";
import { unreadable, type WrittenRoster } from "../../roster/resolve.ts";
import { isMap, valueAt } from "../../roster/schema/walk.ts";

export type Whole = Record<string, unknown>;

export function wholeOf({ config, agents }: WrittenRoster): Whole {
  const own = clean(config, null).value;
  const cleaned = [...agents].map(([name, agent]) => [name, clean(agent, name).value]);
  return { ...(isMap(own) ? own : {}), agents: Object.fromEntries(cleaned) };
}

/** A copy with `value` at `path`. Undefined removes it. */
export function withValue(whole: unknown, [key, ...rest]: Path, value: unknown): unknown {
  if (key === undefined) return value;
  const inner = withValue(valueAt(whole, [key]), rest, value);
  if (typeof key === "number")
    return (Array.isArray(whole) ? whole : []).toSpliced(key, 1, ...(inner === undefined ? [] : [inner]));
  const entries = Object.entries({ ...(isMap(whole) ? whole : {}), [key]: inner });
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
}

function keysOf(value: unknown): Path | undefined {
  return Array.isArray(value) ? [...value.keys()] : isMap(value) ? Object.keys(value) : undefined;
}

/** Each load makes functions and instances anew, so they cannot be told apart. */
function isOpaque(value: unknown): boolean {
  return typeof value === "function" || (typeof value === "object" && value !== null && !keysOf(value));
}

/** The paths at which two values differ. What could not be read before may be anything. */
export function differences(expected: unknown, actual: unknown, path: Path = []): Path[] {
  const [left, right] = [keysOf(expected), keysOf(actual)];
  if (left === undefined || right === undefined || Array.isArray(expected) !== Array.isArray(actual)) {
    const isSame = expected === actual || expected === unreadable || (isOpaque(expected) && isOpaque(actual));
    return isSame ? [] : [path];
  }
  return [...new Set([...left, ...right])].flatMap((key) =>
    differences(valueAt(expected, [key]), valueAt(actual, [key]), [...path, key]),
  );
}
