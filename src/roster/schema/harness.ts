import * as z from "zod";
import { harnessIds } from "../harness-ids.ts";
import { tierNames } from "../tiers.ts";
import { hints } from "./hints.ts";
import { secretReference } from "./secret.ts";
import { providerFields } from "./session.ts";

const textOrSecret = z.union([z.string(), secretReference]);

const mcpServer = z.strictObject({
  command: z.string().optional().describe("The program of a local server."),
  args: z.array(z.string()).register(hints, { whole: true }).optional().describe("Its arguments."),
  env: z
    .record(z.string(), textOrSecret)
    .optional()
    .describe("Its variables: text, or a secret's reference."),
  url: z.string().optional().describe("The address of a remote server."),
  headers: z
    .record(z.string(), textOrSecret)
    .optional()
    .describe("Its headers: text, or a secret's reference."),
});

/** The keys of an agent that a coding harness is configured from. */
export const harnessFields = {
  harness: z.enum(harnessIds).optional().describe("The harness that runs the agent."),
  ...providerFields,
  model: z.string().optional().describe("The model, as the harness names it."),
  tier: z
    .enum(tierNames)
    .optional()
    .describe("In place of `model`: `roster launch` takes it from the profile of `roster setup`."),
  effort: z.string().optional().describe("The reasoning effort, as the harness names it."),
  tools: z
    .array(z.string())
    .register(hints, { whole: true })
    .optional()
    .describe(
      "The only tools that the agent may use, by Claude Code's names. Unset means all; empty means none.",
    ),
  denyTools: z
    .array(z.string())
    .optional()
    .describe("Tools that the agent may not use, by Claude Code's names."),
  readOnly: z.boolean().optional().describe("The agent may not change files."),
  mcp: z.array(z.string()).optional().describe("The agent's MCP servers, by their names in `mcpServers`."),
  grants: z
    .array(z.string())
    .optional()
    .describe("The tools and packs that `roster mcp` serves to the agent."),
  fragments: z
    .array(z.string())
    .optional()
    .describe("Handlebars templates that `roster launch` fills in from the run, and adds after the role."),
  native: z
    .record(z.string(), z.record(z.string(), z.unknown()))
    .register(hints, { needsTrust: true })
    .optional()
    .describe("By harness, keys that go unchanged into that harness's file for this agent."),
};

export const harnessTeamFields = {
  harnesses: z
    .array(z.enum(harnessIds))
    .optional()
    .describe("The harnesses whose project files `roster gen` writes."),
  mcpServers: z
    .record(z.string(), mcpServer)
    .register(hints, { needsTrust: true })
    .optional()
    .describe("MCP servers by name, for agents to list in `mcp`."),
};
