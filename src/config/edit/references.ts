// Every way in which a roster names an agent. Pure.
import type { Path } from "../../roster/finding.ts";
import { isMap, valueAt } from "../../roster/schema/walk.ts";
import { memberName } from "../../roster/text.ts";
import { differences } from "./whole.ts";

/**
 * Replaces `@dev` in prose and `Agent(dev)` in a tool's name, but not `me@dev`, `@dev-ops` or `@dev/tools`.
 * It works on source text too, where a line break before the mention is written `\n`.
 */
export function mentionReplacer(from: string, to: string): (text: string) => string {
  const name = from.replace(/[^\w]/g, "\\$&");
  const mention = String.raw`(?<=(?:^|[^\w@./-]|\\[nrt])@)${name}(?![\w@-]|\.\w|/(?!@))|(?<=@[\w.-]+/@)${name}(?![\w@/-]|\.\w)`;
  const tool = String.raw`(?<=\b(?:Agent|Task)\((?:[\w.-]+, ?)*)${name}(?=[,)])`;
  const pattern = new RegExp(`${mention}|${tool}`, "g");
  return (text: string): string => (text.includes(from) ? text.replace(pattern, () => to) : text);
}

/** Whether the value at a path of the roster is a member's name. */
function holdsName(path: Path): boolean {
  const inAgent = path[0] === "agents" ? path.slice(2) : path[0] === "defaults" ? path.slice(1) : [];
  return path.join() === "mediator" || (inAgent.length === 2 && inAgent[0] === "delegation");
}

/** Whether the keys of the map at a path of the roster are agents' names. */
function keysAreNames(path: Path): boolean {
  return ["agents", "spawnGate,types"].includes(path.join());
}

/** A written or effective roster in which every reference to `from` is one to `to`. */
export function renamed(roster: unknown, from: string, to: string): unknown {
  const mentions = mentionReplacer(from, to);
  const copy = (value: unknown, path: Path): unknown => {
    if (typeof value === "string")
      return holdsName(path) && memberName(value) === from ? value.replace(from, () => to) : mentions(value);
    if (Array.isArray(value)) return value.map((item, at) => copy(item, [...path, at]));
    if (!isMap(value)) return value;
    const newKey = (key: string): string => (key === from && keysAreNames(path) ? to : mentions(key));
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [newKey(key), copy(item, [...path, key])]),
    );
  };
  return copy(roster, []);
}

export function referencesTo(roster: unknown, name: string): Path[] {
  const changed = differences(roster, renamed(roster, name, `${name}\0`));
  return changed.filter((path) => valueAt(roster, path) !== undefined);
}

/** The names that stand alone as references, which leaves out mentions. */
export function namesIn(value: unknown, path: Path = []): string[] {
  if (typeof value === "string") return holdsName(path) ? [memberName(value)] : [];
  if (!isMap(value)) return [];
  const inner = Object.entries(value).flatMap(([key, item]) => namesIn(item, [...path, key]));
  return keysAreNames(path) ? [...Object.keys(value), ...inner] : inner;
}
