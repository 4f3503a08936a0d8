import type { Sql, Value } from "./database.ts";
import { edgesOf, isWork, type Task } from "./task.ts";
import { refreshBlocked, refuseCycles, refuseDangling, waitersOn } from "./task-graph.ts";
import { TaskQueries, type TaskQuery } from "./task-queries.ts";

/** A task as it is to be, and as this transaction read it. A new one has no `before`. */
export interface Revision {
  before?: Task | undefined;
  after: Task;
}

/** The body is the record. The other columns repeat what queries need of it. */
function columns(task: Task): Value[] {
  const { id, type, status, priority, assignee, claim } = task;
  const claimable = status === "open" && isWork(task) ? 1 : 0;
  const held = [claim?.session ?? null, claim?.leaseEnds ?? null];
  return [type, status, priority, assignee, claimable, ...held, JSON.stringify(task), id];
}

const insert = `INSERT INTO tasks (type, status, priority, assignee, claimable, session, lease_ends, body, id, blocked, ordinal)
  VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0, (SELECT coalesce(max(ordinal), 0) + 1 FROM tasks))`;
const update = `UPDATE tasks SET type = ?, status = ?, priority = ?, assignee = ?, claimable = ?, session = ?,
  lease_ends = ?, body = ? WHERE id = ?`;

function isRelinked({ before, after }: Revision): boolean {
  return JSON.stringify(before ? edgesOf(before) : []) !== JSON.stringify(edgesOf(after));
}

/** The tasks inside a write, where each that is read stays as it is until the commit. */
export class TaskTable extends TaskQueries {
  constructor(sql: Sql) {
    super(sql, sql.forUpdate);
  }

  /** Two claims of one session go in turn, or each would find that it holds nothing. */
  override async list(query: TaskQuery): Promise<Task[]> {
    if (typeof query.held === "object") await this.sql.lock(query.held.session);
    return super.list(query);
  }

  /** The most urgent ready task that no other claim is looking at. */
  async nextReady(query: TaskQuery): Promise<Task | undefined> {
    const first = { ...query, ready: true, limit: 1 };
    const { forUpdate, skipLocked } = this.sql;
    const [free] = await this.select(first, skipLocked);
    // A claim that has locked the last one may yet fail, and "nothing is ready" sends an agent to sleep.
    return free ?? (forUpdate === "" ? undefined : (await this.select(first, forUpdate))[0]);
  }

  /** The tasks may refer to each other in any order. Refuses a dangling edge or a cycle. */
  async save(revisions: readonly Revision[]): Promise<void> {
    for (const revision of revisions) await this.writeRows(revision);

    const relinked = revisions.filter(isRelinked).map(({ after }) => after);
    for (const task of relinked) await refuseDangling(this.sql, task);
    const ids = new Set(relinked.map(({ id }) => id));
    // Nothing old points at a new task, so a cycle among new tasks stays among them.
    const areNew = revisions.every(({ before }) => before === undefined);
    await refuseCycles(this.sql, [...ids], (id) => !areNew || ids.has(id));

    for (const { before, after } of revisions) {
      if (before === undefined || (before.status === "closed") === (after.status === "closed")) continue;
      for (const id of await waitersOn(this.sql, after.id)) ids.add(id);
    }
    await refreshBlocked(this.sql, [...ids]);
  }

  /** For a backup's tasks, whose edges are sound once all are there. `blockWaiters` must follow. */
  restore(task: Task): Promise<void> {
    return this.writeRows({ after: task });
  }

  /** Deletes closed tasks, and takes the edges to them out of the tasks that stay. */
  async purge(ids: readonly string[]): Promise<void> {
    const gone = new Set(ids);
    for (const id of ids) {
      await this.sql.run("DELETE FROM labels WHERE task = ?", [id]);
      await this.sql.run("DELETE FROM edges WHERE source = ?", [id]);
      await this.sql.run("DELETE FROM tasks WHERE id = ?", [id]);
    }
    for (const id of ids) {
      for (const { source } of await this.sql.all("SELECT source FROM edges WHERE target = ?", [id])) {
        const before = await this.get(String(source));
        if (before === undefined) continue;
        const dependencies = before.dependencies.filter(({ on }) => !gone.has(on));
        const parent = gone.has(before.parent ?? "") ? null : before.parent;
        await this.save([{ before, after: { ...before, dependencies, parent } }]);
      }
    }
  }

  private async writeRows(revision: Revision): Promise<void> {
    const { before, after } = revision;
    await this.sql.run(before === undefined ? insert : update, columns(after));
    const had = before?.labels ?? [];
    for (const label of had.filter((it) => !after.labels.includes(it))) {
      await this.sql.run("DELETE FROM labels WHERE label = ? AND task = ?", [label, after.id]);
    }
    for (const label of new Set(after.labels.filter((it) => !had.includes(it)))) {
      await this.sql.run("INSERT INTO labels (label, task) VALUES (?, ?)", [label, after.id]);
    }
    if (!isRelinked(revision)) return;
    if (before !== undefined) await this.sql.run("DELETE FROM edges WHERE source = ?", [after.id]);
    for (const { type, on } of edgesOf(after)) {
      const text = "INSERT INTO edges (source, type, target) VALUES (?, ?, ?) ON CONFLICT DO NOTHING";
      await this.sql.run(text, [after.id, type, on]);
    }
  }
}
