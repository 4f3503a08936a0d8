import * as z from "zod";

/** Strictest first. */
export const dataLimits = ["off", "on-device", "private-network", "third-party"] as const;

const confidence = z.number().min(0).max(1).optional();

const minConfidence = z.strictObject({
  "agent-config/task-complexity": confidence.describe(
    "For the difficulty of a task that does not state one.",
  ),
  "agent-config/reasoning-need": confidence.describe("For the reasoning that a task needs."),
});

export type Question = keyof z.infer<typeof minConfidence>;

export const routingSettings = z.strictObject({
  decisionData: z
    .enum(dataLimits)
    .default("on-device")
    .describe(
      "How far a task's text may travel to a decision source. In a project, the user can only tighten it.",
    ),
  minConfidence: minConfidence
    .optional()
    .describe("The probability at which a decision source is believed. A project's value is ignored."),
});
