// Tasks, events and records over any `Database`.
import type { Database, Sql } from "./database.ts";
import { appendEvents, type EventDraft, EventLog, type EventQuery, type TeamEvent } from "./events.ts";
import { migrate } from "./migrations.ts";
import { RecordQueries, RecordTable } from "./records.ts";
import { TaskQueries } from "./task-queries.ts";
import { TaskTable } from "./task-table.ts";

export type Clock = () => Date;

export interface View {
  tasks: TaskQueries;
  events: EventLog;
  records: RecordQueries;
}

/** One transaction. It may be run again, so it has no other effect, and never calls the store itself. */
export interface Change extends View {
  tasks: TaskTable;
  records: RecordTable;
  now: string;
  /** Adds an event, which exists only if the whole change does. */
  record(event: EventDraft): void;
}

export interface WriteOptions {
  /** It changes only the claims of tasks, or only adds events, so it need not wait for other writers. */
  concurrent?: boolean;
}

const pageSize = 500;

export class Store {
  readonly database: Database;
  readonly clock: Clock;

  private constructor(database: Database, clock: Clock) {
    this.database = database;
    this.clock = clock;
  }

  static async open(database: Database, clock: Clock = () => new Date()): Promise<Store> {
    try {
      await migrate(database);
    } catch (error) {
      await database.close();
      throw error;
    }
    return new Store(database, clock);
  }

  read<T>(work: (view: View) => Promise<T>): Promise<T> {
    return this.database.read((sql) =>
      work({ tasks: new TaskQueries(sql), events: new EventLog(sql), records: new RecordQueries(sql) }),
    );
  }

  write<T>(work: (change: Change) => Promise<T>, { concurrent = false }: WriteOptions = {}): Promise<T> {
    return this.database.write(async (sql) => {
      if (!concurrent) await takeTurn(sql);
      const drafts: EventDraft[] = [];
      const now = this.clock().toISOString();
      const result = await work({
        tasks: new TaskTable(sql),
        events: new EventLog(sql),
        records: new RecordTable(sql),
        now,
        record: (event) => drafts.push(event),
      });
      await appendEvents(sql, drafts, now);
      return result;
    });
  }

  /** The events that match, in pages and in order. With a `signal` it then waits for more, until that aborts. */
  async *events(
    query: Omit<EventQuery, "limit" | "upTo">,
    signal?: AbortSignal,
  ): AsyncGenerator<TeamEvent[]> {
    let cursor = query.after ?? 0;
    let wake = (): void => {};
    const onChange = (): void => wake();
    const unsubscribe = this.database.onCommit(onChange);
    signal?.addEventListener("abort", onChange);
    try {
      while (!signal?.aborted) {
        // Made before the read, so that a commit during it is not slept through.
        const changed = new Promise<void>((resolve) => {
          wake = resolve;
        });
        const { upTo, page } = await this.read(async ({ events }) => {
          const upTo = await events.latestSeq();
          const page =
            upTo > cursor ? await events.list({ ...query, after: cursor, upTo, limit: pageSize }) : [];
          return { upTo, page };
        });
        const isFull = page.length === pageSize;
        cursor = isFull ? (page.at(-1)?.seq ?? upTo) : Math.max(cursor, upTo);
        if (page.length > 0) yield page;
        if (isFull) continue;
        if (signal === undefined) return;
        await changed;
      }
    } finally {
      unsubscribe();
      signal?.removeEventListener("abort", onChange);
    }
  }

  close(): Promise<void> {
    return this.database.close();
  }
}

/** Writers that look at more than one task go one at a time, or two could each add half of a cycle. */
async function takeTurn(sql: Sql): Promise<void> {
  if (sql.forUpdate !== "")
    await sql.all(`SELECT value FROM counters WHERE name = 'writer' ${sql.forUpdate}`);
}
