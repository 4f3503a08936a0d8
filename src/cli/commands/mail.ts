import type { Hop, Mail } from "../../runtime/work/mail.ts";
import type { ExitCode } from "../command.ts";
import { table } from "../table.ts";
import { report, type TeamOptions, textOrStdin } from "../team-client.ts";
import { note } from "../terminal.ts";

interface Options extends TeamOptions {
  all?: boolean;
  subject?: string;
  task?: string;
  forward?: string;
  key?: string;
}

function sent({ id, to }: Mail): string[] {
  return [`${id} sent to ${to}`];
}

/** Indented, so that a message cannot pass for a hop of its own. */
function hopLines({ from, to, at, message }: Hop): string[] {
  return ["", `${from} to ${to}, ${at}:`, ...message.split("\n").map((line) => `  ${line}`)];
}

function inFull({ id, from, to, subject, sentAt, task, body, history }: Mail): string[] {
  const headers = { id, from, to, sent: sentAt, subject, ...(task !== null && { task }) };
  return [
    ...table(Object.entries(headers)),
    ...(history.length > 0 ? history.flatMap(hopLines) : ["", body]),
  ];
}

export function inbox(options: Options): Promise<ExitCode> {
  return report(options, "mail.inbox", { all: options.all }, (mails) => {
    if (mails.length === 0) note(options.all ? "no mail" : "no unread mail");
    return table(
      mails.map((it) => [it.id, it.history.length > 0 ? "escalation" : "mail", it.from, it.subject]),
    );
  });
}

export function send(options: Options, [to, body]: [string, string]): Promise<ExitCode> {
  const { subject, task } = options;
  return report(options, "mail.send", { to, body: textOrStdin(body), subject, task }, sent);
}

export function read(options: Options, [id]: [string]): Promise<ExitCode> {
  return report(options, "mail.read", { id }, inFull);
}

export function peek(options: Options, [id]: [string]): Promise<ExitCode> {
  return report(options, "mail.peek", { id }, inFull);
}

export function reply(options: Options, [id, body]: [string, string]): Promise<ExitCode> {
  return report(options, "mail.reply", { id, body: textOrStdin(body) }, sent);
}

export function archive(options: Options, [id]: [string]): Promise<ExitCode> {
  return report(options, "mail.archive", { id }, () => [`${id} archived`]);
}

export function escalate(options: Options, [message]: [string]): Promise<ExitCode> {
  const { task, forward, key } = options;
  return report(options, "escalate", { message: textOrStdin(message), task, forward, key }, sent);
}
