import * as z from "zod";

export const retentionDefaults = { eventDays: 90, auditDays: 7 };

function days(key: keyof typeof retentionDefaults, what: string): z.ZodOptional<z.ZodInt> {
  return z
    .int()
    .min(1)
    .optional()
    .describe(`Days for which ${what} are kept. By default, ${retentionDefaults[key]}.`);
}

/** Settings of the controller, which reach a host too. */
export const runtimeSettings = {
  retention: z
    .strictObject({ eventDays: days("eventDays", "events"), auditDays: days("auditDays", "audit events") })
    .optional()
    .describe("How long the event log is."),
};
