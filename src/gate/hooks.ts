// How Claude Code and Codex are told to call the gate. Both let a spawn through when a hook merely fails.
import type { Entry, ItemEntry } from "../files/entries/entry.ts";
import { shellWord } from "../files/shell.ts";
import { projectScript } from "./files.ts";

/** Absolute paths of a gate outside any project. What is left out is found beside the script, or on PATH. */
export interface InstalledGate {
  script: string;
  schema?: string;
  bash?: string;
  jq?: string;
}

/** An item of `hooks.PreToolUse`. */
export interface GateHook {
  matcher: string;
  hooks: { type: "command"; command: string; timeout: number; onFailure?: "block" }[];
}

export const timeoutSeconds = 30;

/** `-p` keeps bash from running `BASH_ENV`, whose output would spoil a denial. */
export function gateArguments({ script, schema, bash = "bash", jq }: InstalledGate): string[] {
  return [bash, "-p", script, ...(jq ? [schema ?? "", jq] : schema ? [schema] : [])];
}

function installedCommand(gate: InstalledGate): string {
  // jq loads ~/.jq, where an agent could redefine `test`. A jq from PATH may be a shim that needs the home.
  return `${gate.jq ? "HOME=/var/empty " : ""}${gateArguments(gate).map(shellWord).join(" ")}`;
}

/** Without an argument, the hook calls the project's gate. */
export function claudeGateHook(gate?: InstalledGate): GateHook {
  const run = gate ? installedCommand(gate) : `bash -p "$CLAUDE_PROJECT_DIR"/${projectScript}`;
  return {
    // `Task` is the tool's earlier name.
    matcher: "Agent|Task",
    hooks: [{ type: "command", command: `${run} || exit 2`, timeout: timeoutSeconds, onFailure: "block" }],
  };
}

/** Without an argument, the hook calls the project's gate. */
export function codexGateHook(gate?: InstalledGate): GateHook {
  // Codex does not say where the project is.
  const fromAbove = `d=$PWD; until [ -z "$d" ] || [ -e "$d/${projectScript}" ]; do d=\${d%/*}; done; bash -p "$d/${projectScript}"`;
  // Codex uses the user's login shell, which may be no POSIX shell and may print first. Exit 2 with text always blocks.
  const script = `denial=$(${gate ? installedCommand(gate) : fromAbove}) && [ -z "$denial" ] && exit; cat >/dev/null; printf %s "\${denial:-The spawn gate could not run.}" >&2; exit 2`;
  return {
    matcher: ".*spawn_agent",
    hooks: [{ type: "command", command: `/bin/sh -c ${shellWord(script)}`, timeout: timeoutSeconds }],
  };
}

/** Tools of Claude Code that start agents without asking any hook. */
export const ungatedTools = ["Workflow"];

/** The whole gate as Claude Code settings, for managed settings or a `--settings` file. */
export function claudeGateSettings(gate?: InstalledGate): {
  hooks: { PreToolUse: GateHook[] };
  permissions: { deny: string[] };
  disableAllHooks: false;
} {
  return {
    hooks: { PreToolUse: [claudeGateHook(gate)] },
    permissions: { deny: [...ungatedTools] },
    disableAllHooks: false,
  };
}

function item(path: string, at: string[], value: unknown): ItemEntry {
  return { kind: "item", path, format: "json", at, value };
}

/** `claudeGateSettings` as entries of a settings file that others write too. */
export function claudeGateEntries(): Entry[] {
  const path = ".claude/settings.json";
  return [
    item(path, ["hooks", "PreToolUse"], claudeGateHook()),
    ...ungatedTools.map((tool) => item(path, ["permissions", "deny"], tool)),
    // Owning the key makes a `true` in this file a conflict, where it would switch the gate off without a word.
    { kind: "key", path, format: "json", at: ["disableAllHooks"], value: false },
  ];
}

export function codexGateEntries(path: string = ".codex/hooks.json", gate?: InstalledGate): Entry[] {
  return [item(path, ["hooks", "PreToolUse"], codexGateHook(gate))];
}
