import * as z from "zod";
import { graphFormats } from "../graph-formats.ts";
import { routingSettings } from "./routing.ts";
import { runtimeSettings } from "./runtime.ts";
import { sessionSettings } from "./session.ts";

const ui = z.strictObject({
  color: z
    .enum(["auto", "always", "never"])
    .default("auto")
    .describe("When messages are coloured. `auto` means on a terminal, unless `NO_COLOR` is set."),
  graphFormat: z.enum(graphFormats).default("tree").describe("What `roster graph` prints."),
  theme: z.enum(["dark", "light"]).optional().describe("The theme of a launched harness."),
});

/**
 * The keys that sit at the top of both the user's config and the project's. Each `default` is part of the built-in
 * layer. A key that names a command, an endpoint or a secret takes the hint `needsTrust`.
 */
export const settingsSchema = z.strictObject({
  ui: ui.optional().describe("What the command line shows."),
  routing: routingSettings
    .optional()
    .describe("When `roster route` may ask, and believe, a decision source."),
  ...sessionSettings,
  ...runtimeSettings,
});

/** The contents of the user's `config.json`. */
export type SettingsInput = z.input<typeof settingsSchema>;

/** The effective settings, in which every key with a built-in value is present. */
export type Settings = z.output<typeof settingsSchema> & { ui: z.output<typeof ui> };
