import * as z from "zod";
import { agentInputSchema } from "./agent.ts";
import { detectorTeamFields } from "./detectors.ts";
import { gateTeamFields } from "./gate.ts";
import { harnessTeamFields } from "./harness.ts";
import { hints } from "./hints.ts";
import { runtimeSettings } from "./runtime.ts";
import { sessionSettings } from "./session.ts";
import { settingsSchema } from "./settings.ts";

const humanSchema = z.strictObject({
  description: z.string().optional().describe("Who this person is."),
  sshKeys: z
    .array(z.string())
    .optional()
    .describe("Public keys, for the agents that list this person in `logins`."),
});

/** The keys that reach Nix, as `agentRoster.*`. */
export const teamSchema = z.strictObject({
  mediator: z.string().describe("Where every escalation ends. Usually a person, with no agent entry."),
  humans: z
    .union([z.record(z.string(), humanSchema), z.array(z.string())])
    .register(hints, { orListOfKeys: true })
    .optional()
    .describe("Other people to whom agents may delegate: a list of names, or a map from name to details."),
  mediation: z
    .enum(["chain", "direct"])
    .default("chain")
    .describe("`chain` lets an escalation take several hops to the mediator; `direct` demands one."),
  ...harnessTeamFields,
  ...sessionSettings,
  ...runtimeSettings,
  ...gateTeamFields,
  ...detectorTeamFields,
});

export const rosterSchema = teamSchema.extend({
  ...settingsSchema.shape,
  defaults: agentInputSchema
    .optional()
    .describe("A partial agent under every agent: lists concatenate, maps merge, scalars yield."),
  agents: z
    .record(z.string(), agentInputSchema)
    .optional()
    .describe("Agents by name, beside those in the `agents` folder."),
});
