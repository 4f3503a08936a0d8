// What a harness sends a hook. Claude Code and Codex use the same names.
import type { Caller, ToolCall } from "../extensions/points.ts";
import { refuse } from "../roster/finding.ts";

export type Payload = Record<string, unknown>;

function isObject(value: unknown): value is Payload {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function parsePayload(text: string): Payload {
  try {
    const value: unknown = JSON.parse(text);
    if (isObject(value)) return value;
  } catch {
    // The parser's message would quote the payload.
  }
  return refuse("hook", "the hook's input is not a JSON object");
}

export function textOf(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

/** `sessionAgent` is the agent that owns the account, or else the one that was launched. */
export function callerOf(payload: Payload, harness: string, sessionAgent: string | undefined): Caller {
  return {
    agent: textOf(payload.agent_type) ?? sessionAgent ?? null,
    sessionAgent: sessionAgent ?? null,
    harness,
    session: textOf(payload.session_id) ?? "",
  };
}

export function callOf({ tool_name, tool_input = {} }: Payload, caller: Caller): ToolCall {
  const tool = textOf(tool_name) ?? refuse("hook", "the hook's input names no tool");
  return { ...caller, tool, input: isObject(tool_input) ? tool_input : { input: tool_input } };
}

export function toolsOf({ tool_calls }: Payload): string[] {
  return Array.isArray(tool_calls) ? tool_calls.map((call) => String(Object(call).tool_name)) : [];
}
