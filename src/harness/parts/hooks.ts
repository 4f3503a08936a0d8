// How a harness is told to call `roster hook`. A harness lets a call through when a hook merely fails.

import {
  type EventUse,
  type HookEvent,
  type HookHarness,
  type HookUse,
  hookEvents,
  hookHarnesses,
} from "../../extensions/hook-events.ts";
import type { Entry } from "../../files/entries/entry.ts";
import { shellWord } from "../../files/shell.ts";
import { type Problem, warning } from "../../roster/finding.ts";
import type { HarnessId } from "../../roster/harness-ids.ts";
import type { HookGroup } from "./codex-overrides.ts";
import { items } from "./wiring.ts";

export interface Hooks extends HookUse {
  /** Where they are registered. One event may arrive by several of these. */
  via: "project" | "launch" | "host";
  /** The command line of `roster` for the project. A project's own files have none, and look for it. */
  roster?: readonly string[];
  /** More arguments for `hook`. */
  flags?: readonly string[];
}

/** For loading the config, beside the handlers' own time. `roster hook` gives up sooner, since Codex allows on a timeout. */
const spareSeconds = 60;

const fromPlugin = "d=$ROSTER_PLUGIN_FOLDER/../..";

const findProject = {
  opencode: fromPlugin,
  pi: fromPlugin,
  "claude-code": "d=$CLAUDE_PROJECT_DIR",
  // Codex does not say where the project is.
  codex: `d=$PWD; until [ -z "$d" ] || [ -e "$d/.codex/hooks.json" ]; do d=\${d%/*}; done`,
};

function command(
  harness: HookHarness,
  event: string,
  { via, roster, flags = [] }: Hooks,
  { guarded }: EventUse,
): string {
  const start = roster
    ? `NODE_OPTIONS= ${roster.map(shellWord).join(" ")}`
    : `${findProject[harness]}; PATH="$PATH:$d/node_modules/.bin" roster -C "$d"`;
  // Codex takes exit 2 for a denial only with text on stderr.
  const denial = `{ [ $? = 2 ] || echo "Denied, since roster could not judge this." >&2; cat >/dev/null; exit 2; }`;
  const args = ["hook", event, "--harness", harness, "--via", via, ...flags].map(shellWord).join(" ");
  const script = `${start} ${args} ${guarded ? `|| ${denial}` : "--unguarded"}`;
  // Codex uses the user's login shell, which may be no POSIX shell.
  return harness === "codex" ? `/bin/sh -c ${shellWord(script)}` : script;
}

function sends(harness: HarnessId, event: HookEvent): boolean {
  return (hookEvents[event].only ?? hookHarnesses).some((it) => it === harness);
}

function usesOf(hooks: Hooks | undefined): [HookEvent, EventUse][] {
  return Object.entries(hooks?.events ?? {}) as [HookEvent, EventUse][];
}

/** The shell command for each event that the config uses and the harness sends, with its timeout in seconds. */
export function hookCommands(
  harness: HookHarness,
  hooks: Hooks | undefined,
): [HookEvent, { command: string; timeout: number; guarded: boolean }][] {
  if (hooks === undefined) return [];
  return usesOf(hooks)
    .filter(([event]) => sends(harness, event))
    .map(([event, use]) => {
      const timeout = spareSeconds + Math.ceil(use.budgetMs / 1000);
      return [event, { command: command(harness, event, hooks, use), timeout, guarded: use.guarded }];
    });
}

/** By event, as Claude Code and Codex write them, after the groups of `others`. */
export function hookGroups<Other>(
  harness: HookHarness,
  hooks: Hooks | undefined,
  others: Record<string, Other[]> = {},
): Record<string, (Other | HookGroup)[]> {
  const ours = hookCommands(harness, hooks).map(([event, { guarded, ...run }]) => {
    const hook = {
      type: "command",
      ...run,
      ...(guarded && harness === "claude-code" && { onFailure: "block" }),
    };
    return [event, [...(others[event] ?? []), { hooks: [hook] }]];
  });
  return { ...others, ...Object.fromEntries(ours) };
}

/** The same, as entries of a file that others write too. */
export function hookEntries(harness: HookHarness, hooks: Hooks | undefined, path: string): Entry[] {
  return Object.entries(hookGroups(harness, hooks)).flatMap(([event, groups]) =>
    items(path, "json", ["hooks", event], groups),
  );
}

/** The events that the config uses and the harness will not send. */
export function hookWarnings(harness: HarnessId, hooks: Hooks | undefined): Problem[] {
  // The detectors make do with a harness's other events, as long as it reports calls.
  const makesDo = sends(harness, "PostToolUse");
  const unsent = usesOf(hooks)
    .filter(([event, { budgetMs }]) => !sends(harness, event) && (budgetMs > 0 || !makesDo))
    .map(([event]) => event);
  if (unsent.length === 0) return [];
  const message = `${harness} does not call \`roster hook\` for ${unsent.join(", ")}, so what the config does at that point is not done there`;
  return [warning("harness", null, ["extensions"], message)];
}
