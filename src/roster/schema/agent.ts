import * as z from "zod";
import { accountFields } from "./account.ts";
import { gateFields } from "./gate.ts";
import { harnessFields } from "./harness.ts";
import { hostFields } from "./host.ts";
import { poolFields } from "./patrol.ts";

const context = z
  .strictObject({
    workingDirectory: z.string().describe("Where the agent works. `~` and relative paths start at its home."),
  })
  .describe("Where the agent works.");

/** A complete agent. The Nix options are generated from this. */
export const agentSchema = z.strictObject({
  role: z.string().describe("What the agent is for."),
  principles: z.array(z.string()).describe("How the agent works. At least one."),
  delegation: z
    .record(z.string(), z.string())
    .describe("Role-based delegation map. Must include 'escalation' key."),
  context,
  constraints: z.array(z.string()).describe("What the agent must or must not do. At least one."),
  description: z.string().optional().describe("A short summary. By default, the role's first line of prose."),
  ...accountFields,
  ...hostFields,
  ...harnessFields,
  ...poolFields,
  ...gateFields,
});

/** An agent as it is written: `defaults` may supply any part, and the rules report what is still missing. */
export const agentInputSchema = agentSchema
  .partial()
  .extend({ context: context.partial().optional().describe("Where the agent works.") });
