import * as z from "zod";
import { hints } from "./hints.ts";
import { patrolSettings } from "./patrol.ts";
import { secretReference } from "./secret.ts";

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
  store: z
    .strictObject({
      postgres: z
        .strictObject(secretReference.shape)
        .register(hints, { switchesOn: true, needsTrust: true })
        .optional()
        .describe("A reference to the URL of a PostgreSQL database, which several hosts may share."),
    })
    .optional()
    .describe("Where tasks, mail and events are kept. By default, in a SQLite file in the state folder."),
  retention: z
    .strictObject({ eventDays: days("eventDays", "events"), auditDays: days("auditDays", "audit events") })
    .optional()
    .describe("How long the event log is."),
  ...patrolSettings,
};
