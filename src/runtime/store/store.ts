// Tasks, events and records over any `Database`.
import { pause } from "../../files/pause.ts";
import { type Database, Unreachable, type WriteOptions } from "./database.ts";
import { appendEvents, type EventDraft, EventLog, type EventQuery, type TeamEvent } from "./events.ts";
import { knownVersion, migrate } from "./migrations.ts";
import { RecordQueries, RecordTable } from "./records.ts";
import type { StoreState } from "./state.ts";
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

export type { WriteOptions };

const pageSize = 500;
const longestRestMs = 250;

export class Store {
  readonly database: Database;
  readonly clock: Clock;
  private migration: Promise<void> | undefined;

  private constructor(database: Database, clock: Clock) {
    this.database = database;
    this.clock = clock;
  }

  /** A database that is out of reach is brought up to date when it is first used. */
  static async open(database: Database, clock: Clock = () => new Date()): Promise<Store> {
    const store = new Store(database, clock);
    await store.migrated().catch(async (error) => {
      if (error instanceof Unreachable) return;
      await database.close();
      throw error;
    });
    return store;
  }

  get state(): StoreState {
    return this.database.state;
  }

  /** For whoever uses `database` directly. */
  migrated(): Promise<void> {
    this.migration ??= migrate(this.database).catch((error) => {
      this.migration = undefined;
      throw error;
    });
    return this.migration;
  }

  async read<T>(work: (view: View) => Promise<T>): Promise<T> {
    await this.migrated();
    return this.database.read((sql) =>
      work({ tasks: new TaskQueries(sql), events: new EventLog(sql), records: new RecordQueries(sql) }),
    );
  }

  async write<T>(work: (change: Change) => Promise<T>, options?: WriteOptions): Promise<T> {
    await this.migrated();
    return this.database.write(async (sql) => {
      await knownVersion(sql);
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
    }, options);
  }

  /** The events that match, in pages and in order. With a `signal` it waits for more, through any outage, until that aborts. */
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
        const began = performance.now();
        const { upTo, page } = await this.read(async ({ events }) => {
          const upTo = await events.latestSeq();
          const page =
            upTo > cursor ? await events.list({ ...query, after: cursor, upTo, limit: pageSize }) : [];
          return { upTo, page };
        }).catch((error) => {
          if (signal === undefined || !(error instanceof Unreachable)) throw error;
          return { upTo: cursor, page: [] };
        });
        // Under a stream of commits, a follower takes a small share of the time and gets larger pages.
        const restUntil = performance.now() + Math.min(longestRestMs, 10 * (performance.now() - began));
        const isFull = page.length === pageSize;
        cursor = isFull ? (page.at(-1)?.seq ?? upTo) : Math.max(cursor, upTo);
        if (page.length > 0) yield page;
        if (isFull) continue;
        if (signal === undefined) return;
        await changed;
        const rest = restUntil - performance.now();
        if (rest >= 1) await pause(rest, signal);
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
