import * as z from "zod";
import { hints } from "./hints.ts";
import { secretReference } from "./secret.ts";

const endpoints = z.strictObject({
  chat: z
    .string()
    .optional()
    .describe("The base address of its Chat Completions API, usually ending in /v1."),
  responses: z.string().optional().describe("The base address of its Responses API, usually ending in /v1."),
  messages: z.string().optional().describe("The base address of its Messages API, without /v1."),
});

const provider = z.strictObject({
  endpoints: endpoints
    .register(hints, { switchesOn: true })
    .optional()
    .describe("Where it is, for each API that it speaks."),
  key: z
    .strictObject(secretReference.shape)
    .register(hints, { switchesOn: true })
    .optional()
    .describe("A reference to its key."),
  model: z.string().optional().describe("The model of an agent that names none."),
});

const session = z.strictObject({
  contextTokens: z.int().min(1000).max(100_000_000).optional().describe("The size of the context window."),
  autoCompact: z.boolean().optional().describe("With false, a conversation is never summarised unasked."),
  // It deletes the user's files.
  transcriptDays: z
    .int()
    .min(1)
    .max(36_500)
    .register(hints, { needsTrust: true })
    .optional()
    .describe("The harness deletes its transcripts, of any project, after this many days."),
});

const providerName = z.string().register(hints, { needsTrust: true }).optional();

export const providerFields = {
  provider: providerName.describe("Who serves the agent's model. By default, the team's `provider`."),
};

/** Settings that also reach Nix, since a host launches harnesses too. */
export const sessionSettings = {
  providers: z
    .record(z.string(), provider)
    .register(hints, { needsTrust: true })
    .optional()
    .describe("Model providers by name, beside `openrouter` and `deepseek`."),
  provider: providerName.describe("The provider of agents that name none. `native` is the harness's own."),
  session: session.optional().describe("How a launched harness treats its conversations."),
};

export type Provider = z.input<typeof provider>;
export type Api = keyof z.input<typeof endpoints>;
export type SessionSettings = z.input<typeof session>;
