// The tools and packs that a config lists in `extensions`. Every config imports this file, so it loads nothing.
import type * as z from "zod";
import type { Definition, HandlerContext } from "./define.ts";

export interface ToolContext extends HandlerContext {
  /** Who calls. Null for the operator. */
  agent: string | null;
}

export interface ToolDefinition<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  /** What the model is told. */
  description: string;
  input: Input;
  /** It changes nothing, so a call is no effect. */
  readOnly?: boolean;
  /** A person must approve each call. */
  ask?: boolean;
  /** By default, 60000. */
  timeoutMs?: number;
  /** Returns text or any JSON. What it throws reaches the caller as a failed call. */
  handler(input: z.output<Input>, context: ToolContext): unknown;
}

export interface PackDefinition {
  name: string;
  description?: string;
  /** The names of tools. */
  tools: readonly string[];
}

/** Defines a tool for `roster mcp`, which serves it to the agents whose `grants` name it. */
export function defineTool<Input extends z.ZodObject>(
  tool: ToolDefinition<Input>,
): ToolDefinition<Input> & Definition {
  return { ...tool, defines: "tool" };
}

/** Names several tools, to be granted as one. */
export function definePack(pack: PackDefinition): PackDefinition & Definition {
  return { ...pack, defines: "pack" };
}
