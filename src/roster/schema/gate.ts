import * as z from "zod";
import { hints } from "./hints.ts";

const requirements = {
  requiredPatterns: z
    .array(z.string())
    .optional()
    .describe("Patterns that the spawn's prompt must all match."),
  produces: z.array(z.string()).optional().describe("What a run delivers."),
  isolation: z.boolean().optional().describe("Whether it is meant to run in a work tree of its own."),
};

export const gateFields = {
  spawn: z
    .strictObject(requirements)
    .optional()
    .describe("What the spawn gate demands of whoever starts this agent."),
};

const spawnType = z.strictObject({
  description: z.string().optional().describe("What this type of subagent is for."),
  ...requirements,
});

export const gateTeamFields = {
  spawnGate: z
    .strictObject({
      types: z
        .record(z.string(), spawnType)
        .optional()
        .describe("The types that may be spawned, beside the agents."),
    })
    .register(hints, { switchesOn: true })
    .optional()
    .describe("When set, a hook checks every spawn of a subagent."),
};
