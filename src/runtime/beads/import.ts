import { refuse } from "../../roster/finding.ts";
import { members } from "../../roster/team.ts";
import { quote } from "../../roster/text.ts";
import type { Task } from "../store/task.ts";
import type { Revision } from "../store/task-table.ts";
import { followClose } from "../work/close.ts";
import type { Work } from "../work/context.ts";
import { draftTask } from "../work/tasks.ts";
import { type Bead, taskOf } from "./format.ts";

export interface Imported {
  created: number;
  updated: number;
  /** Tasks that have changed here since the file was written, or that somebody holds. They stay as they are. */
  kept: string[];
  droppedEdges: number;
  /** Assignees of open tasks who are not on the team, so that nobody can claim those. */
  strangers: string[];
}

async function danglingEdges({ tasks }: Work, beads: readonly Bead[]): Promise<{ from: Bead; to: string }[]> {
  const types = new Map(beads.map(({ id, issue_type }) => [id, issue_type ?? "task"]));
  const dangling = [];
  for (const from of beads) {
    for (const { depends_on_id: to } of from.dependencies ?? []) {
      const type = types.get(to) ?? (await tasks.get(to))?.type;
      if (type === undefined || type === "message") dangling.push({ from, to });
    }
  }
  return dangling;
}

function isNewer(stored: Task, { updated_at }: Bead, read: Task): boolean {
  return stored.status === "in_progress" || (Boolean(updated_at) && stored.updatedAt > read.updatedAt);
}

/** Adds or replaces by id, all or nothing. */
export async function importBeads(
  work: Work,
  beads: readonly Bead[],
  dropDangling: boolean,
): Promise<Imported> {
  const dangling = await danglingEdges(work, beads);
  const [first] = dangling;
  if (first !== undefined && !dropDangling) {
    const edge = `${quote(first.from.id ?? first.from.title)} refers to ${quote(first.to)}, which is no task`;
    refuse(
      "import",
      `nothing was imported: ${edge} (${dangling.length} such in all); --drop-dangling leaves them out`,
    );
  }
  const missing = new Set(dangling.map(({ to }) => to));
  const blank = await draftTask(work, { title: "" });
  const revisions: Revision[] = [];
  const kept: string[] = [];
  for (const bead of beads) {
    const before = bead.id ? await work.tasks.get(bead.id) : undefined;
    const base = before
      ? { ...before, updatedAt: work.now }
      : bead.id
        ? blank
        : await draftTask(work, { title: "" });
    const after = taskOf(bead, base, (id) => !missing.has(id));
    if (before !== undefined && isNewer(before, bead, after)) kept.push(before.id);
    else revisions.push({ before, after });
  }
  await work.tasks.save(revisions);
  // A convoy or a molecule may have been waiting for one of them.
  for (const { before, after } of revisions) {
    if (
      before !== undefined &&
      before.status !== "closed" &&
      after.status === "closed" &&
      after.type !== "message"
    )
      await followClose(work, after);
  }

  const created = revisions.filter(({ before }) => before === undefined).length;
  const counts = { created, updated: revisions.length - created };
  work.record({ type: "task.imported", actor: work.actor.name, payload: counts });
  const team = new Set(members(work.roster));
  const assignees = revisions.flatMap(({ after }) => (after.status === "open" && after.assignee) || []);
  const strangers = [...new Set(assignees)].filter((name) => !team.has(name));
  return { ...counts, kept, droppedEdges: dangling.length, strangers };
}
