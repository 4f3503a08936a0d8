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

const notify = z.strictObject({
  command: z
    .array(z.string())
    .register(hints, { whole: true })
    .optional()
    .describe("A program and its arguments. It gets the mail as JSON on stdin."),
  webhook: z
    .union([z.string(), secretReference])
    .register(hints, { whole: true })
    .optional()
    .describe("An address, or a secret's reference to one. The mail is posted there as JSON."),
});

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
  notify: notify
    .register(hints, { needsTrust: true })
    .optional()
    .describe("How the mediator is told that mail has reached them."),
  retention: z
    .strictObject({ eventDays: days("eventDays", "events"), auditDays: days("auditDays", "audit events") })
    .optional()
    .describe("How long the event log is."),
  ...patrolSettings,
};
