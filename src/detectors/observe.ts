// Turns what an agent did into fingerprints. Pure.
import { hash } from "node:crypto";
import type { ToolResult } from "../extensions/points.ts";
import { builtInPollingTools } from "../roster/detector-defaults.ts";
import type { CallObservation, TurnObservation } from "./types.ts";

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The same for equal values, whatever the order of their keys. */
export function fingerprint(value: unknown): string {
  const text = JSON.stringify([value], (_, item: unknown) =>
    isObject(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item,
  );
  return hash("sha256", text).slice(0, 20);
}

function without(value: unknown, keys: RegExp): unknown {
  return isObject(value)
    ? Object.fromEntries(Object.entries(value).filter(([key]) => !keys.test(key)))
    : value;
}

/** Beside a command or a prompt, these only comment on the call, so rewording them must not hide a repeat. */
const commentary = /^(description|justification|timeout)$/;
const bookkeeping = /^((total_?)?duration(_?ms|_?seconds)?|agent_?id|tool_?use_?id|usage|total_?tokens)$/i;
const timings = /\b\d{1,9}(\.\d{1,9})? ?(ms|s|seconds)\b|\b\d\d:\d\d:\d\d(\.\d{1,9})?/g;

function polls({ tool, input }: ToolResult, rule: string): boolean {
  const [, name, prefix] = /^(\w+)\((.*?):?\*?\)$/.exec(rule) ?? [];
  return prefix === undefined ? rule === tool : name === tool && String(input.command).startsWith(prefix);
}

/** `errorClass` is given when the call failed. */
export function observeCall(
  result: ToolResult,
  errorClass: string | undefined,
  pollingTools: readonly string[] = [],
): CallObservation {
  const { tool, input, output, error } = result;
  return {
    kind: "call",
    tool: tool.slice(0, 128),
    call: fingerprint([tool, "command" in input || "prompt" in input ? without(input, commentary) : input]),
    // A test that fails alike but for how long it took has made no progress.
    result: fingerprint(error === undefined ? without(output, bookkeeping) : error.replace(timings, "")),
    ...(errorClass !== undefined && { error: errorClass }),
    ...([...builtInPollingTools, ...pollingTools].some((rule) => polls(result, rule)) && { polling: true }),
  };
}

export function observeTurn(output: string): TurnObservation {
  const words = output.trim().replace(/\s+/g, " ");
  return words === "" ? { kind: "turn" } : { kind: "turn", output: fingerprint(words) };
}
