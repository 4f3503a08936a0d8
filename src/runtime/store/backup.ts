// The whole of a store, out and in, a page at a time.
import { createHash } from "node:crypto";
import { refuse } from "../../roster/finding.ts";
import { type BackupSummary, backupFormat, readBackup } from "./backup-format.ts";
import type { Row, Sql } from "./database.ts";
import { EventLog, restoreEvent, type TeamEvent } from "./events.ts";
import { RecordTable } from "./records.ts";
import type { Store } from "./store.ts";
import type { Task } from "./task.ts";
import { blockWaiters } from "./task-graph.ts";
import { TaskTable } from "./task-table.ts";

type Part = Exclude<keyof BackupSummary, "sha256">;

const pageSize = 250;

async function* paged<T>(after: (last: T | undefined) => Promise<T[]>): AsyncGenerator<T[]> {
  for (let page = await after(undefined); page.length > 0; page = await after(page.at(-1))) yield page;
}

async function* pagesOf(sql: Sql): AsyncGenerator<[Part, string[]]> {
  const tasks = `SELECT ordinal, body FROM tasks WHERE ordinal > ? ORDER BY ordinal LIMIT ${pageSize}`;
  for await (const page of paged<Row>((last) => sql.all(tasks, [last?.ordinal ?? 0])))
    yield ["tasks", page.map(({ body }) => `{"task":${body}}`)];

  const log = new EventLog(sql);
  for await (const page of paged<TeamEvent>((last) => log.list({ after: last?.seq ?? 0, limit: pageSize })))
    yield ["events", page.map((event) => JSON.stringify({ event }))];

  const records = `SELECT * FROM records WHERE (kind, name) > (?, ?) ORDER BY kind, name LIMIT ${pageSize}`;
  const line = ({ kind, name, body }: Row): string =>
    JSON.stringify({ record: { kind, name, value: JSON.parse(String(body)) } });
  for await (const page of paged<Row>((last) => sql.all(records, [last?.kind ?? "", last?.name ?? ""])))
    yield ["records", page.map(line)];
}

/** Each text is some whole lines. */
async function* textsOf(sql: Sql): AsyncGenerator<string, BackupSummary> {
  const hash = createHash("sha256");
  const counts = { tasks: 0, events: 0, records: 0 };
  const counted = (lines: readonly string[]): string => {
    const text = `${lines.join("\n")}\n`;
    hash.update(text);
    return text;
  };
  yield counted([JSON.stringify({ ...backupFormat, seq: await new EventLog(sql).latestSeq() })]);
  for await (const [part, lines] of pagesOf(sql)) {
    counts[part] += lines.length;
    yield counted(lines);
  }
  const end = { ...counts, sha256: hash.digest("hex") };
  yield `${JSON.stringify({ end })}\n`;
  return end;
}

async function dump(sql: Sql, write = async (_text: string): Promise<void> => {}): Promise<BackupSummary> {
  const texts = textsOf(sql);
  for (let next = await texts.next(); ; next = await texts.next()) {
    if (next.done) return next.value;
    await write(next.value);
  }
}

async function load(sql: Sql, lines: AsyncIterable<string>): Promise<BackupSummary> {
  // A controller that has only been started has left these.
  for (const table of ["events", "records"]) await sql.run(`DELETE FROM ${table}`);
  const [tasks, records] = [new TaskTable(sql), new RecordTable(sql)];
  const summary = await readBackup(lines, (entry) => {
    if ("seq" in entry) return sql.run("UPDATE counters SET value = ? WHERE name = 'seq'", [entry.seq]);
    if ("task" in entry) return tasks.restore(entry.task as Task);
    if ("event" in entry) return restoreEvent(sql, entry.event);
    return records.put({ name: entry.record.kind }, entry.record.name, entry.record.value);
  });
  await blockWaiters(sql);
  return summary;
}

async function holdsWork(sql: Sql): Promise<boolean> {
  return (await sql.all("SELECT 1 AS found FROM tasks LIMIT 1")).length > 0;
}

function refuseWork(): never {
  return refuse("store", "nothing was changed, as the store has tasks or mail in it; use an empty one");
}

async function aloneIn<T>(store: Store, work: (sql: Sql) => Promise<T>): Promise<T> {
  await store.migrated();
  if ((await store.database.countOthers()) > 0)
    refuse("store", "nothing was changed, as another controller is using the database; stop it first");
  return store.database.write(work);
}

/** The store as it was at one moment, while writers go on. */
export async function exportState(
  store: Store,
  write: (text: string) => Promise<void>,
): Promise<BackupSummary> {
  await store.migrated();
  return store.database.snapshot((sql) => dump(sql, write));
}

/** All or nothing. `lines` starts the backup from its beginning. */
export function importState(store: Store, lines: () => AsyncIterable<string>): Promise<BackupSummary> {
  return aloneIn(store, async (sql) => ((await holdsWork(sql)) ? refuseWork() : load(sql, lines())));
}

async function* linesOf(sql: Sql): AsyncGenerator<string> {
  for await (const text of textsOf(sql)) yield* text.slice(0, -1).split("\n");
}

/** Commits only a copy that reads back as the original. A copy that is there already counts as made. */
export function copyState(from: Store, to: Store): Promise<BackupSummary> {
  return from.database.snapshot((source) =>
    aloneIn(to, async (sql) => {
      const wasEmpty = !(await holdsWork(sql));
      const original = await (wasEmpty ? load(sql, linesOf(source)) : dump(source));
      if ((await dump(sql)).sha256 === original.sha256) return original;
      return wasEmpty
        ? refuse("store", "nothing was changed, as the copy differs from the original")
        : refuseWork();
    }),
  );
}
