// What a request may ask for, as a declaration. The command line and the MCP tools both come down to these.
import type * as z from "zod";
import type { Actor } from "../work/context.ts";
import type { Team } from "./team.ts";

export interface Call<Item = never> {
  team: Team;
  actor: Actor;
  /** Sends an item ahead of the result, and resolves once the client has room for more. */
  emit(item: Item): Promise<void>;
  /** Aborts when the connection ends. */
  signal: AbortSignal;
  /** What `upload` has gathered on this connection. */
  uploads: string[];
}

export interface Operation<Input extends z.ZodObject = z.ZodObject, Result = unknown, Item = never> {
  input: Input;
  operatorOnly?: true;
  run(call: Call<Item>, args: z.output<Input>): Promise<Result>;
}

/** Types `run` from the schema. */
export function operation<Input extends z.ZodObject, Result, Item = never>(
  declaration: Operation<Input, Result, Item>,
): Operation<Input, Result, Item> {
  return declaration;
}

export type ApiOf<Operations> = {
  [Name in keyof Operations]: Operations[Name] extends Operation<infer Input, infer Result, infer Item>
    ? { args: z.input<Input>; item: Item; result: Result }
    : never;
};
