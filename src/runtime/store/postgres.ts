// The store of several controllers. They take turns by a lock of the server's, which only `concurrent` writes share.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { refuse } from "../../roster/finding.ts";
import { type Database, type Sql, Unreachable, type WriteOptions } from "./database.ts";
import type { Connection } from "./postgres-connection.ts";
import { Conflict, Lost } from "./postgres-faults.ts";
import { Link, type LinkOptions, listenerName } from "./postgres-link.ts";
import type { StoreState } from "./state.ts";

export interface PostgresOptions extends LinkOptions {
  /** How long after a loss requests wait for the server, before they are refused. */
  patienceMs?: number;
  /** The name under which other controllers see that this one is connected. */
  host?: string | undefined;
}

/** The first half of the keys of advisory locks: "rost" in ASCII, and the three after it. */
const [turnLock, namedLock, setupLock, hostLock] = [0x726f7374, 0x726f7375, 0x726f7376, 0x726f7377];
const mostConflicts = 10;
const receiptMs = 600_000;
/** The session of a host that has died lingers, but its heartbeat stops. */
const isLive = "datname = current_database() AND coalesce(state_change, now()) > now() - interval '30 s'";

async function prepare(connection: Connection): Promise<void> {
  const [server] = await connection.all(
    "SELECT current_setting('server_encoding') AS encoding, to_regclass('roster.receipts')::text AS made",
  );
  if (server?.encoding !== "UTF8") throw new Lost("the database's encoding is not UTF8");
  if (server.made !== null) return;
  await connection.run("BEGIN ISOLATION LEVEL READ COMMITTED");
  await connection.run(`SELECT pg_advisory_xact_lock(${setupLock}, 0)`);
  // IF NOT EXISTS would need the right to create a schema even where one is there.
  const schemas = await connection.all("SELECT 1 FROM pg_namespace WHERE nspname = 'roster'");
  if (schemas.length === 0) await connection.run("CREATE SCHEMA roster");
  await connection.run(`CREATE TABLE IF NOT EXISTS roster.receipts (
    id UUID PRIMARY KEY, committed INTEGER NOT NULL, at TIMESTAMPTZ NOT NULL DEFAULT clock_timestamp())`);
  await connection.all("COMMIT");
}

/** A transaction whose COMMIT got no answer. */
class Unanswered<T> {
  readonly receipt: string;
  readonly result: T;

  constructor(receipt: string, result: T) {
    this.receipt = receipt;
    this.result = result;
  }
}

function sqlOn(connection: Connection, isShared: boolean, onChange = (): void => {}): Sql {
  const noticing =
    <T>(send: (...statement: Parameters<Sql["all"]>) => T) =>
    (...statement: Parameters<Sql["all"]>): T => {
      if (!statement[0].startsWith("SELECT")) onChange();
      return send.apply(connection, statement);
    };
  return {
    all: noticing(connection.all),
    run: noticing(connection.run),
    forUpdate: isShared ? "FOR UPDATE" : "",
    skipLocked: isShared ? "FOR UPDATE SKIP LOCKED" : "",
    async lock(name: string): Promise<void> {
      if (isShared) await connection.run(`SELECT pg_advisory_xact_lock(${namedLock}, hashtext(?))`, [name]);
    },
  };
}

/** A failure of the database comes before what `work` made of it. */
async function orRollBack<T>(connection: Connection, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    await connection.all("ROLLBACK");
    throw error;
  }
}

async function reading<T>(connection: Connection, work: (sql: Sql) => Promise<T>): Promise<T> {
  await connection.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
  const result = await orRollBack(connection, () => work(sqlOn(connection, false)));
  await connection.run("COMMIT");
  return result;
}

async function writing<T>(
  connection: Connection,
  work: (sql: Sql) => Promise<T>,
  concurrent: boolean,
): Promise<T | Unanswered<T>> {
  let receipt: string | undefined;
  const sql = sqlOn(connection, concurrent, () => {
    if (receipt !== undefined) return;
    receipt = randomUUID();
    const text = "WITH kept AS (INSERT INTO receipts VALUES (?, 1)) SELECT pg_notify('roster', '')";
    connection.run(text, [receipt]).catch(() => {});
  });
  // At this level each statement sees all that was committed before it, and so before the lock was granted.
  await connection.run("BEGIN ISOLATION LEVEL READ COMMITTED");
  await connection.run(`SELECT pg_advisory_xact_lock${concurrent ? "_shared" : ""}(${turnLock}, 0)`);
  const result = await orRollBack(connection, () => work(sql));
  try {
    await connection.all("COMMIT");
    return result;
  } catch (error) {
    if (error instanceof Lost && receipt !== undefined) return new Unanswered(receipt, result);
    throw error;
  }
}

/**
 * Waits for the transaction if it is still running, and leaves a receipt that would fail it if it is still on its way.
 * The server's own record of a transaction's number would not do, as a crash can give that number to another.
 */
async function wasCommitted(connection: Connection, receipt: string): Promise<boolean> {
  const text = `INSERT INTO receipts VALUES (?, 0)
    ON CONFLICT (id) DO UPDATE SET committed = receipts.committed RETURNING committed`;
  return (await connection.all(text, [receipt]))[0]?.committed === 1;
}

class Postgres implements Database {
  private readonly link: Link;
  private readonly patienceMs: number;
  private readonly host: string | undefined;
  private readonly underWay = new Set<Promise<unknown>>();
  private isClosed = false;
  private sweptAt = 0;

  constructor({ patienceMs = 5000, host, ...options }: PostgresOptions) {
    this.link = new Link(options);
    this.patienceMs = patienceMs;
    this.host = host;
  }

  get state(): StoreState {
    return this.link.state;
  }

  start(): Promise<void> {
    return this.link.start(async (connection, isNew) => {
      if (isNew) await prepare(connection);
      // It lasts as long as the connection, so being here costs no write.
      if (isNew && this.host !== undefined)
        await connection.run(`SELECT pg_advisory_lock_shared(${hostLock}, hashtext(?))`, [this.host]);
      const [{ readOnly } = {}] = await connection.all(
        `SELECT current_setting('transaction_read_only') AS "readOnly"`,
      );
      if (readOnly === "on") throw new Lost("the server is a standby, or is read-only");
      if (Date.now() - this.sweptAt < receiptMs / 10) return;
      this.sweptAt = Date.now();
      const old = `SELECT id FROM receipts WHERE at < now() - interval '${receiptMs} ms' FOR UPDATE SKIP LOCKED`;
      await connection.all(`DELETE FROM receipts WHERE id IN (${old})`);
    });
  }

  read<T>(work: (sql: Sql) => Promise<T>): Promise<T> {
    return this.tracked(() => this.persist((connection) => reading(connection, work)));
  }

  snapshot<T>(work: (sql: Sql) => Promise<T>): Promise<T> {
    let hasBegun = false;
    return this.persist((connection) =>
      reading(connection, async (sql) => {
        if (hasBegun) refuse("store", "the connection to PostgreSQL was lost on the way; try again");
        await sql.all("SELECT set_config('idle_in_transaction_session_timeout', '10min', true)");
        hasBegun = true;
        return work(sql);
      }),
    );
  }

  write<T>(work: (sql: Sql) => Promise<T>, { concurrent = false }: WriteOptions = {}): Promise<T> {
    return this.tracked(async () => {
      for (let tries = 1; tries <= mostConflicts; tries++) {
        const began = Date.now();
        const outcome = await this.persist((connection) => writing(connection, work, concurrent));
        if (!(outcome instanceof Unanswered)) return outcome;
        if (await this.fateOf(outcome.receipt, began)) return outcome.result;
      }
      throw new Unreachable("the connection is lost at every commit");
    });
  }

  async countOthers(): Promise<number> {
    const text = `SELECT 1 FROM pg_stat_activity WHERE application_name = ? AND ${isLive}`;
    return (await this.read((sql) => sql.all(text, [listenerName]))).length - 1;
  }

  connected(hosts: readonly string[]): Promise<string[]> {
    const text = `SELECT 1 FROM pg_locks JOIN pg_stat_activity USING (pid)
      WHERE locktype = 'advisory' AND classid = ${hostLock} AND objid = hashtext(?)::oid AND ${isLive}`;
    return this.read(async (sql) => {
      const rows = await Promise.all(hosts.map((host) => sql.all(text, [host])));
      return hosts.filter((_, at) => rows[at]?.length);
    });
  }

  onCommit(listener: () => void): () => void {
    this.link.listeners.add(listener);
    return () => this.link.listeners.delete(listener);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await Promise.race([Promise.allSettled(this.underWay), sleep(this.patienceMs, null, { ref: false })]);
    this.link.close();
  }

  private async tracked<T>(act: () => Promise<T>): Promise<T> {
    if (this.isClosed) refuse("store", "the store is closed, as the controller is stopping");
    const acting = act();
    this.underWay.add(acting);
    return acting.finally(() => this.underWay.delete(acting));
  }

  /** Tries again whatever is known to have had no effect. Without `until`, a loss that has lasted is not waited for. */
  private async persist<T>(attempt: (connection: Connection) => Promise<T>, until?: number): Promise<T> {
    let failedAt: number | undefined;
    for (let conflicts = 0; ; await sleep(20 + Math.random() * 80)) {
      try {
        return await this.link.use(attempt);
      } catch (error) {
        if (error instanceof Conflict && ++conflicts < mostConflicts) continue;
        if (error instanceof Conflict) refuse("store", "nothing was changed, as other writers kept winning");
        if (!(error instanceof Lost)) throw error;
        failedAt ??= Date.now();
        const { reachable, since } = this.state;
        const lostAt = reachable ? failedAt : Math.min(failedAt, Date.parse(since));
        const isWorthWaiting = this.link.wasEverReached && !this.isClosed;
        if (!isWorthWaiting || Date.now() >= (until ?? lostAt + this.patienceMs))
          throw new Unreachable(error.message);
      }
    }
  }

  private async fateOf(receipt: string, began: number): Promise<boolean> {
    const until = Date.now() + 6 * this.patienceMs;
    const fate = await this.persist((it) => wasCommitted(it, receipt), until).catch(() => undefined);
    // After a long sleep of this machine, a receipt may be missing because it has been swept away.
    if (fate === true || (fate === false && Date.now() - began < receiptMs / 2)) return fate;
    return refuse(
      "store",
      "the connection to PostgreSQL was lost during the commit, so this may or may not have taken effect",
    );
  }
}

/** Resolves after one try, whether or not that reached the server. */
export async function openPostgres(options: PostgresOptions): Promise<Database> {
  const database = new Postgres(options);
  await database.start();
  return database;
}
