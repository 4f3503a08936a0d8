// What must hold between tasks: no edge dangles, nothing waits on itself, and `blocked` is true to the edges.
import { refuse } from "../../roster/finding.ts";
import { quote } from "../../roster/text.ts";
import { placeholders, type Sql } from "./database.ts";
import { blockingTypes, edgesOf, parentEdge, type Task } from "./task.ts";

/** A child waits on whatever its parent waits on. */
const waitingTypes = [...blockingTypes, parentEdge];

export async function refuseDangling(sql: Sql, task: Task): Promise<void> {
  for (const { on } of edgesOf(task)) {
    const found = await sql.all("SELECT 1 AS found FROM tasks WHERE id = ? AND type <> 'message'", [on]);
    if (found.length === 0) refuse("task", `${quote(task.title)} refers to ${quote(on)}, which is no task`);
  }
}

async function waitsOn(sql: Sql, id: string): Promise<string[]> {
  const text = `SELECT target FROM edges WHERE source = ? AND type IN (${placeholders(waitingTypes)})`;
  return (await sql.all(text, [id, ...waitingTypes])).map(({ target }) => String(target));
}

/** Walks from `starts`, through the tasks that `mayLoop`. It keeps its own stack, as a chain may be long. */
export async function refuseCycles(
  sql: Sql,
  starts: readonly string[],
  mayLoop: (id: string) => boolean,
): Promise<void> {
  const cleared = new Set<string>();
  const onPath = new Set<string>();
  const stack = [{ id: "", next: [...starts] }];
  for (let top = stack.at(-1); top !== undefined; top = stack.at(-1)) {
    const id = top.next.pop();
    if (id === undefined) {
      cleared.add(top.id);
      onPath.delete(top.id);
      stack.pop();
    } else if (onPath.has(id)) {
      const path = [...onPath];
      refuse(
        "task",
        `that would make a cycle: ${[...path.slice(path.indexOf(id)), id].map(quote).join(" -> ")}`,
      );
    } else if (!cleared.has(id) && mayLoop(id)) {
      onPath.add(id);
      stack.push({ id, next: await waitsOn(sql, id) });
    }
  }
}

export async function waitersOn(sql: Sql, id: string): Promise<string[]> {
  const text = `SELECT source FROM edges WHERE target = ? AND type IN (${placeholders(waitingTypes)})`;
  return (await sql.all(text, [id, ...waitingTypes])).map(({ source }) => String(source));
}

const isHeldBack = `CASE WHEN EXISTS (
  SELECT 1 FROM edges JOIN tasks other ON other.id = edges.target
  WHERE edges.source = tasks.id AND other.status <> 'closed'
    AND (edges.type IN (${blockingTypes.map((type) => `'${type}'`).join(", ")})
      OR (edges.type = '${parentEdge}' AND other.blocked = 1))
) THEN 1 ELSE 0 END`;

/** `blocked` is stored so that finding ready work costs the same however much is waiting. */
export async function refreshBlocked(sql: Sql, ids: readonly string[]): Promise<void> {
  const pending = [...ids];
  for (let id = pending.pop(); id !== undefined; id = pending.pop()) {
    const text = `UPDATE tasks SET blocked = 1 - blocked WHERE id = ? AND blocked <> ${isHeldBack} RETURNING id`;
    if ((await sql.all(text, [id])).length === 0) continue;
    const children = await sql.all("SELECT source FROM edges WHERE target = ? AND type = ?", [
      id,
      parentEdge,
    ]);
    for (const { source } of children) pending.push(String(source));
  }
}

/** Sets `blocked` where it is set for no task yet. */
export async function blockWaiters(sql: Sql): Promise<void> {
  const text = `SELECT DISTINCT source FROM edges JOIN tasks ON tasks.id = target
    WHERE edges.type IN (${placeholders(blockingTypes)}) AND status <> 'closed'`;
  await refreshBlocked(
    sql,
    (await sql.all(text, blockingTypes)).map(({ source }) => String(source)),
  );
}
