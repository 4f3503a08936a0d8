import * as z from "zod";
import * as field from "../../protocol/fields.ts";
import { auditFamily, type TeamEvent } from "../../store/events.ts";
import type { Actor } from "../../work/context.ts";
import { type Call, operation } from "../operation.ts";

const longestAudit = 8192;

/** An agent sees neither a colleague's mail nor its tool calls. */
function isVisible({ type, actor, payload }: TeamEvent, { name, operator }: Actor): boolean {
  if (operator || actor === name) return true;
  const isMail = /^(mail|escalation|notification)\./.test(type);
  return isMail ? payload?.to === name || payload?.from === name : !type.startsWith(auditFamily);
}

export const eventOperations = {
  events: operation({
    input: z.strictObject({
      types: field.names.max(50).optional(),
      actor: field.name.optional(),
      subject: field.name.optional(),
      since: z.iso.datetime().optional(),
      after: z.int().min(0).optional(),
      follow: z.boolean().optional(),
    }),
    async run({ team, actor, emit, signal }: Call<TeamEvent[]>, { follow, ...query }) {
      for await (const page of team.store.events(query, follow ? signal : undefined)) {
        const visible = page.filter((event) => isVisible(event, actor));
        if (visible.length > 0) await emit(visible);
        if (signal.aborted) break;
      }
      return null;
    },
  }),

  audit: operation({
    input: z.strictObject({
      type: field.name.describe("Without the `audit.` that it is given."),
      subject: field.name.optional(),
      payload: z
        .record(z.string(), z.unknown())
        .refine(
          (it) => JSON.stringify(it).length <= longestAudit,
          `is longer than ${longestAudit} characters`,
        )
        .optional(),
    }),
    async run({ team, actor }, event) {
      team.audit.add({ ...event, actor: actor.name });
      return null;
    },
  }),
};
