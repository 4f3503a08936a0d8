// Codex takes settings for one run only as `-c key=value`, since a profile would have to be in the user's own folder.
import { hash } from "node:crypto";
import { stringify } from "smol-toml";
import { isMap } from "../../roster/schema/walk.ts";
import { sortedEntries } from "../../roster/text.ts";

function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(",")}]`;
  if (!isMap(value)) return stringify({ v: value }).slice("v = ".length).trim();
  const pairs = Object.entries(value).map(
    ([key, item]) => `${/^[\w-]+$/.test(key) ? key : inline(key)}=${inline(item)}`,
  );
  return `{${pairs.join(",")}}`;
}

/** One override for each key, and for each key of a table, so that the user's own `-c` can add to it. */
export function overrides(settings: Record<string, unknown>): string[] {
  return Object.entries(settings)
    .flatMap(([key, value]) =>
      isMap(value)
        ? Object.entries(value).map(([inner, item]) => `${key}.${inner}=${inline(item)}`)
        : [`${key}=${inline(value)}`],
    )
    .flatMap((override) => ["-c", override]);
}

export interface HookGroup {
  matcher?: string;
  hooks: { type: "command"; command: string; timeout: number; additionalContextLimit?: number }[];
}

function trustedHash(event: string, { matcher }: HookGroup, hook: object): string {
  const identity = {
    event_name: event,
    hooks: [Object.fromEntries(sortedEntries({ ...hook, async: false }))],
    matcher,
  };
  return `sha256:${hash("sha256", JSON.stringify(identity))}`;
}

/** Codex skips a hook until its hash is approved. This approves ours alone, and only for this run. */
export function trustedHooks(events: Record<string, HookGroup[]>): Record<string, unknown> {
  const state = Object.entries(events).flatMap(([name, groups]) => {
    const event = name.replace(/\B[A-Z]/g, "_$&").toLowerCase();
    return groups.flatMap((group, at) =>
      group.hooks.map((hook, index) => [
        `/<session-flags>/config.toml:${event}:${at}:${index}`,
        { trusted_hash: trustedHash(event, group, hook) },
      ]),
    );
  });
  return { ...events, state: Object.fromEntries(state) };
}
