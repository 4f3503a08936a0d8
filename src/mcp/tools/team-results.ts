// What the team's tools return. The compiler holds each schema to the runtime's own type.
import * as z from "zod";
import { outcomes, statuses, type Task } from "../../runtime/store/task.ts";
import type { Mail } from "../../runtime/work/mail.ts";
import type { Slung } from "../../runtime/work/sling.ts";

const text = z.string();
const orNull = text.nullable();

export const taskSchema = z.object({
  id: text,
  title: text,
  description: text,
  type: text,
  status: z.enum(statuses),
  priority: z.number(),
  assignee: orNull,
  parent: orNull,
  dependencies: z.array(z.object({ on: text, type: text })),
  labels: z.array(text),
  metadata: z.record(text, text),
  claim: z.object({ number: z.number(), session: orNull, leaseEnds: orNull }).nullable(),
  outcome: z.enum(outcomes).nullable(),
  closeReason: orNull,
  createdBy: text,
  createdAt: text,
  updatedAt: text,
  closedAt: orNull,
}) satisfies z.ZodType<Task>;

export const mailSchema = z.object({
  id: text,
  from: text,
  to: text,
  subject: text,
  body: text,
  sentAt: text,
  read: z.boolean(),
  archived: z.boolean(),
  thread: text,
  replyTo: orNull,
  task: orNull,
  history: z.array(z.object({ from: text, to: text, at: text, message: text })),
}) satisfies z.ZodType<Mail>;

export const slungSchema = z.object({
  id: text,
  target: text,
  tasks: z.array(text),
  convoy: orNull,
  repeated: z.boolean(),
  steps: z.array(z.object({ id: text, task: text, title: text, to: text, needs: z.array(text) })).optional(),
}) satisfies z.ZodType<Slung>;
