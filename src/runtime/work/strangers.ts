// Work that is left with a name which the roster no longer has. Nobody could claim it, and nothing else would show it.
import { quote } from "../../roster/text.ts";
import type { Roster } from "../../roster/types.ts";
import type { RecordKind } from "../store/records.ts";
import type { View } from "../store/store.ts";
import type { Work } from "./context.ts";
import { canRead, isAgent } from "./delegation.ts";
import { deliver } from "./mail.ts";
import { checkEnded } from "./workflows/advance.ts";
import { type Job, jobs } from "./workflows/jobs.ts";
import { commandEnded } from "./workflows/orders.ts";

/** By name, the ids that the last mail about it listed. */
const reports: RecordKind<string> = { name: "stranger-report" };

const mostListed = 20;

interface Leftover {
  name: string;
  ids: string;
  lines: string[];
}

async function unreported({ tasks, records }: View, roster: Roster): Promise<Leftover[]> {
  const query = { status: "unfinished", workOnly: true } as const;
  const found: Leftover[] = [];
  for (const { assignee: name, count } of await tasks.tally(query)) {
    if (name === null || canRead(roster, name)) continue;
    const oldest = await tasks.list({ ...query, assignee: name, limit: mostListed });
    const ids = oldest.map(({ id }) => id).join(" ");
    const more = count > oldest.length ? [`and ${count - oldest.length} more`] : [];
    const lines = [...oldest.map(({ id, title }) => `${id} ${title}`), ...more];
    if ((await records.get(reports, name)) !== ids) found.push({ name, ids, lines });
  }
  return found;
}

async function orphanedJobs({ records }: View, roster: Roster): Promise<[string, Job][]> {
  const waiting = [...(await records.all(jobs))].filter(([, { leaseEnds }]) => leaseEnds === undefined);
  return waiting.filter(([, { agent }]) => !isAgent(roster, agent));
}

export async function hasStrangers(view: View, roster: Roster): Promise<boolean> {
  return (await orphanedJobs(view, roster)).length + (await unreported(view, roster)).length > 0;
}

/** Fails the commands that would wait for ever, and tells the mediator of the tasks. */
export async function settleStrangers(work: Work): Promise<void> {
  const { records, roster } = work;
  for (const [name, job] of await orphanedJobs(work, roster)) {
    const result = {
      passed: false,
      ending: `could not run, as ${quote(job.agent)} has left the team`,
      output: "",
    };
    await records.remove(jobs, name);
    if ("order" in job) await commandEnded(work, job.order, job.agent, result);
    else await checkEnded(work, job.molecule, job.task, result);
  }
  for (const { name, ids, lines } of await unreported(work, roster)) {
    await records.put(reports, name, ids);
    await deliver(work, {
      to: roster.mediator,
      subject: `Tasks wait for ${quote(name)}, who is not on the team`,
      body: [
        "An operator passes each on with `roster sling <member> <id>`, or cancels it.",
        "",
        ...lines,
      ].join("\n"),
    });
  }
}
