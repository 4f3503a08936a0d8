import * as z from "zod";
import * as field from "../../protocol/fields.ts";
import { archiveMail, inbox, peekMail, readMail, replyToMail, sendMail } from "../../work/mail.ts";
import { operation } from "../operation.ts";

const byId = z.strictObject({ id: field.name.describe("The mail's id.") });

export const mailOperations = {
  "mail.send": operation({
    input: z.strictObject({
      to: field.name.describe("A member of the team, or a key of your delegation map."),
      body: field.words,
      subject: field.title.optional(),
      task: field.name.optional().describe("The id of the task that it is about."),
    }),
    run: ({ team, actor }, letter) => team.work(actor, (work) => sendMail(work, letter)),
  }),

  "mail.inbox": operation({
    input: z.strictObject({ all: z.boolean().optional().describe("Also what has been read.") }),
    run: ({ team, actor }, { all }) => team.store.read((view) => inbox(view, actor.name, all)),
  }),

  "mail.peek": operation({
    input: byId,
    run: ({ team, actor }, { id }) => team.store.read((view) => peekMail(view, actor, id)),
  }),

  "mail.read": operation({
    input: byId,
    run: ({ team, actor }, { id }) => team.work(actor, (work) => readMail(work, id)),
  }),

  "mail.reply": operation({
    input: byId.extend({ body: field.words }),
    run: ({ team, actor }, { id, body }) => team.work(actor, (work) => replyToMail(work, id, body)),
  }),

  "mail.archive": operation({
    input: byId,
    run: ({ team, actor }, { id }) => team.work(actor, (work) => archiveMail(work, id)),
  }),
};
