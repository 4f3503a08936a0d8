import * as z from "zod";
import { hints } from "./hints.ts";

export const patrolDefaults = { stallMinutes: 30, maxRestarts: 5 };

const largestPool = 100;

/** The keys of an agent that say how its sessions run. */
export const poolFields = {
  command: z
    .array(z.string())
    .register(hints, { whole: true, needsTrust: true })
    .optional()
    .describe(
      "With the `generic` harness, the program and its arguments. A word that starts with `./` is a path in the project.",
    ),
  pool: z
    .strictObject({
      min: z
        .int()
        .min(0)
        .max(largestPool)
        .optional()
        .describe("Sessions that run with no work. By default, 0."),
      max: z.int().min(1).max(largestPool).optional().describe("The most sessions. By default, `min` or 1."),
    })
    .register(hints, { switchesOn: true })
    .optional()
    .describe("When set, the number of the agent's sessions follows its ready work. Otherwise it has one."),
};

export const patrolSettings = {
  sessionProvider: z
    .enum(["tmux", "subprocess"])
    .optional()
    .describe(
      "What keeps the sessions. By default `tmux` where it is installed, and otherwise `subprocess`.",
    ),
  sessionScript: z
    .string()
    .register(hints, { needsTrust: true })
    .optional()
    .describe("The path of a script that keeps the sessions, in place of `sessionProvider`."),
  patrol: z
    .strictObject({
      stallMinutes: z
        .int()
        .min(1)
        .max(100_000)
        .optional()
        .describe(
          `Minutes with work and no progress, after which a session has stalled. By default, ${patrolDefaults.stallMinutes}.`,
        ),
      restartStalled: z.boolean().optional().describe("Restart a stalled session as well as reporting it."),
      maxRestarts: z
        .int()
        .min(0)
        .max(1000)
        .optional()
        .describe(
          `Restarts in a row, after which the next failure is a quarantine. By default, ${patrolDefaults.maxRestarts}.`,
        ),
    })
    .register(hints, { switchesOn: true })
    .optional()
    .describe("When set, a session that makes no progress is reported up its escalation chain."),
};
