import type * as z from "zod";

/** What the server offers. No tool may grant trust or approval: those are commands that a person runs. */
export interface Tool<Input extends z.ZodObject = z.ZodObject, Output extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  input: Input;
  /** Without one, the handler may return text or any JSON. */
  output?: Output;
  /** It changes nothing. */
  readOnly?: boolean;
  /** What a person must read and approve before each call. */
  approval?(input: z.output<Input>): string | Promise<string>;
  /** Gets input that has been checked. What it throws reaches the caller as a failed call. */
  handler(input: z.output<Input>): unknown;
}

/** Types a handler's input and result from the schemas. */
export function tool<Input extends z.ZodObject, Output extends z.ZodObject>(
  definition: Omit<Tool<Input, Output>, "handler"> & {
    output: Output;
    handler(input: z.output<Input>): Promise<z.input<Output>>;
  },
): Tool {
  return definition;
}
