// An escalation that waits with an agent who cannot answer is made known to the next in the chain.
import { quote } from "../../roster/text.ts";
import type { Roster } from "../../roster/types.ts";
import type { View } from "../store/store.ts";
import type { Task } from "../store/task.ts";
import type { Work } from "../work/context.ts";
import { isAgent } from "../work/delegation.ts";
import { escalationLabel, mailOf } from "../work/mail.ts";
import { revise } from "../work/tasks.ts";
import { report } from "./changes.ts";
import { minute } from "./situation.ts";
import { type Standing, standings, suspensions } from "./standing.ts";

export interface Stranded {
  message: Task;
  /** Why its recipient will not see it: "is suspended". */
  cause: string;
  /** When to report it. Infinity once that is done, or with nobody further up. */
  due: number;
  /** Before then, its recipient may only be busy. */
  since: number;
}

const reportedLabel = "reported";
/** Somebody may be running the agent by hand, or its session may be about to start. */
const patienceMs = 15 * minute;

/** A session that is listed may ignore its mail, be stuck in one turn, or be on a host that has died. */
const unheeded = { cause: "has not read it for an hour", wait: 60 * minute };

function absence(own: readonly Standing[], isSuspended: boolean): { cause: string; wait: number } {
  if (isSuspended) return { cause: "is suspended", wait: 0 };
  const sessions = own.flatMap((it) => it.sessions);
  if (sessions.some(({ hindrance }) => hindrance === undefined)) return unheeded;
  if (sessions.length > 0) return { cause: "is held up", wait: patienceMs };
  if (own.some(({ hold }) => hold?.kind === "quarantined")) return { cause: "is quarantined", wait: 0 };
  if (own.some(({ unavailable }) => unavailable !== undefined)) return { cause: "cannot start", wait: 0 };
  return { cause: "has no session", wait: patienceMs };
}

export async function strandedEscalations({ tasks, records }: View, roster: Roster): Promise<Stranded[]> {
  const open = await tasks.list({ type: "message", status: "unfinished", labels: [escalationLabel] });
  const withAgents = open.filter(({ assignee }) => isAgent(roster, assignee ?? ""));
  if (withAgents.length === 0) return [];
  const [all, suspended] = [[...(await records.all(standings)).values()], await records.all(suspensions)];
  return withAgents.flatMap((message) => {
    const { to, read, sentAt } = mailOf(message);
    const absent = absence(
      all.filter(({ agent }) => agent === to),
      suspended.has(to),
    );
    if (read && absent.wait > 0) return [];
    const isLast = to === roster.mediator || message.labels.includes(reportedLabel);
    const overdue = Date.parse(sentAt) + absent.wait;
    const since = absent === unheeded ? overdue : 0;
    return [{ message, cause: absent.cause, due: isLast ? Infinity : overdue, since }];
  });
}

/** The escalation stays where it is, so that an answer to it still reaches whoever asked. */
export async function reportStranded(work: Work): Promise<void> {
  for (const { message, cause, due } of await strandedEscalations(work, work.roster)) {
    if (due > Date.parse(work.now)) continue;
    const { id, from, to, body, task } = mailOf(message);
    await revise(work, message, { labels: [...message.labels, reportedLabel] });
    const head = `an escalation from ${quote(from)} waits with ${quote(to)}, who ${cause}`;
    const how = `An operator answers it with \`roster mail reply ${id}\`; an agent writes to ${quote(from)}.`;
    const about = task !== null && (await work.tasks.get(task)) ? task : undefined;
    await report(work, to, `${head}\n${how}\n\n${body}`, about);
  }
}
