// One connection. Statements are pipelined: `run` does not wait, and its failure is that of the next wait.
import pg from "pg";
import type { Row, Value } from "./database.ts";
import { faultOf, Lost, reasonOf } from "./postgres-faults.ts";

const mostPrepared = 500;
const mostUnanswered = 500;
const bigint = 20;

/**
 * A controller that hangs inside a transaction would hold up every other, so the server ends it. Each query has an
 * index made for it, which the planner would pass over until it has statistics of a table that has just grown.
 */
const settings = `SET search_path = roster; SET idle_in_transaction_session_timeout = '20s';
  SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off;
  SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`;

const translations = new Map<string, { name?: string; text: string }>();

/** Numbers the values, and has text compared by its bytes, as SQLite does. */
function translated(statement: string): { name?: string; text: string } {
  const known = translations.get(statement);
  if (known !== undefined) return known;
  if (/^(CREATE|ALTER) /.test(statement)) return { text: statement.replace(/\bTEXT\b/g, 'TEXT COLLATE "C"') };
  let count = 0;
  const text = statement.replace(/\?/g, () => `$${++count}`);
  if (translations.size >= mostPrepared) return { text };
  const prepared = { name: `s${translations.size}`, text };
  translations.set(statement, prepared);
  return prepared;
}

export class Connection {
  /** The first failure. After one, the connection is of no more use. */
  fault: Error | undefined;
  readonly client: pg.Client;
  private last: Promise<unknown> = Promise.resolve();
  private unanswered = 0;

  /** `name` is what the server's list of sessions shows. */
  constructor(url: string, name: string) {
    this.client = new pg.Client({
      connectionString: url,
      application_name: name,
      pipeline: true,
      connectionTimeoutMillis: 5000,
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
    });
    this.client.setTypeParser(bigint, Number);
    this.client.on("error", (error) => {
      this.fault ??= new Lost(reasonOf(error));
    });
  }

  async open(): Promise<void> {
    try {
      await this.client.connect();
      await this.client.query(settings);
    } catch (error) {
      this.fault = new Lost(reasonOf(error));
      throw this.fault;
    }
  }

  async all(statement: string, values: readonly Value[] = []): Promise<Row[]> {
    const rows = await this.send(statement, values);
    if (this.fault !== undefined) throw this.fault;
    return rows;
  }

  async run(statement: string, values: readonly Value[] = []): Promise<void> {
    if (this.fault !== undefined) throw this.fault;
    void this.send(statement, values);
    if (this.unanswered >= mostUnanswered) await this.last;
  }

  /** Fails whatever is under way. The server rolls back what has not been committed. */
  destroy(fault?: Error): void {
    this.fault ??= fault;
    if (this.unanswered === 0 && this.fault === undefined) void this.client.end();
    this.client.connection.stream.destroy();
  }

  private send(statement: string, values: readonly Value[]): Promise<Row[]> {
    const { stream } = this.client.connection;
    if (stream.writableCorked === 0) {
      // What is sent without a wait between goes in one packet.
      stream.cork();
      process.nextTick(() => stream.uncork());
    }
    this.unanswered++;
    const answer = new Promise<Row[]>((resolve) => {
      this.client.query({ ...translated(statement), values: [...values] }, (error, result) => {
        this.unanswered--;
        if (error) this.fault ??= faultOf(error);
        resolve(error ? [] : result.rows);
      });
    });
    this.last = answer;
    return answer;
  }
}
