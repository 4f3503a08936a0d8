import { eventTypeFault } from "../../formulas/event-types.ts";
import { refuse } from "../../roster/finding.ts";
import { memberName, quote } from "../../roster/text.ts";
import type { TeamEvent } from "../../runtime/store/events.ts";
import type { ExitCode } from "../command.ts";
import { whileRead } from "../following.ts";
import { table } from "../table.ts";
import { type TeamOptions, wholeNumber } from "../team-client.ts";
import { note, printDocument, printLines } from "../terminal.ts";

interface Options extends TeamOptions {
  type?: string[];
  actor?: string;
  subject?: string;
  since?: string;
  after?: string;
  follow?: boolean;
}

const unitSeconds: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 };

function timeOf(given: string): string {
  const [, amount, unit = ""] = /^(\d{1,5})([smhd])$/.exec(given) ?? [];
  const ago = Number(amount) * (unitSeconds[unit] ?? 0) * 1000;
  const time = /^\d{4}-/.test(given) ? Date.parse(given) : Date.now() - ago;
  if (Number.isNaN(time))
    refuse("usage", `--since takes a time such as 2026-05-01T09:00, or 2h; ${quote(given)} is neither`);
  return new Date(time).toISOString();
}

function row({ seq, ts, type, actor, subject = "", message = "", payload }: TeamEvent): string[] {
  const to = payload?.to ?? (type === "task.routed" ? payload?.assignee : undefined);
  return [
    String(seq),
    ts,
    type.padEnd(18),
    actor,
    subject,
    to === undefined ? message : `to ${to} ${message}`,
  ];
}

export async function run(options: Options): Promise<ExitCode> {
  const { type: types, subject, follow } = options;
  const actor = options.actor && memberName(options.actor);
  for (const fault of types?.flatMap((type) => eventTypeFault(type) ?? []) ?? []) note(fault);
  const since = options.since === undefined ? undefined : timeOf(options.since);
  const query = { types, actor, subject, since, after: wholeNumber("--after", options.after), follow };
  const print = (page: TeamEvent[]): void =>
    options.json
      ? printDocument(page.map((event) => `${JSON.stringify(event)}\n`).join(""))
      : printLines(table(page.map(row)));
  await whileRead(options, { endless: follow }, (team) => team.call("events", query, print));
  return 0;
}
