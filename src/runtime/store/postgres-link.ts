// The connections to a server. One listens and is watched: while it is down, so is the store, and it is made again.
import { pause } from "../../files/pause.ts";
import { Connection } from "./postgres-connection.ts";
import { Lost, reasonOf } from "./postgres-faults.ts";
import type { StoreState } from "./state.ts";

export interface LinkOptions {
  /** Asked again after each loss, so a new password needs no restart. */
  url(): string;
  onState?(state: StoreState): void;
}

export const listenerName = "agent-roster listener";

const mostConnections = 8;
const heartbeatMs = 5000;
const silenceMs = 10_000;
const longestRetryMs = 2000;

export class Link {
  state: StoreState = { kind: "postgres", reachable: false, since: new Date().toISOString() };
  wasEverReached = false;
  readonly listeners = new Set<() => void>();
  private readonly options: LinkOptions;
  private readonly closing = new AbortController();
  private readonly open = new Set<Connection>();
  private readonly waiting: (() => void)[] = [];
  private idle: Connection[] = [];
  private inUse = 0;
  private url = "";

  constructor(options: LinkOptions) {
    this.options = options;
  }

  /** Resolves after the first try. `tend` runs on the listening connection at once, and at each heartbeat. */
  start(tend: (connection: Connection, isNew: boolean) => Promise<void>): Promise<void> {
    return new Promise((tried) => void this.keepUp(tend, tried));
  }

  async use<T>(work: (connection: Connection) => Promise<T>): Promise<T> {
    if (this.inUse < mostConnections) this.inUse++;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
    let connection: Connection | undefined;
    try {
      if (!this.state.reachable) throw new Lost(this.state.reason);
      connection = this.idle.pop() ?? (await this.connect("agent-roster"));
      return await work(connection);
    } finally {
      if (connection?.fault !== undefined) this.drop(connection);
      else if (connection !== undefined) this.idle.push(connection);
      const next = this.waiting.shift();
      if (next === undefined) this.inUse--;
      else next();
    }
  }

  close(): void {
    this.closing.abort();
    this.state = { ...this.state, reachable: false, reason: "the store is closed" };
    for (const connection of this.open) this.drop(connection);
  }

  private async connect(name: string): Promise<Connection> {
    let connection: Connection | undefined;
    try {
      connection = new Connection(this.url, name);
      this.open.add(connection);
      await connection.open();
      return connection;
    } catch (error) {
      if (connection !== undefined) this.drop(connection);
      throw connection ? error : new Lost("its URL is malformed, or names a file that cannot be read");
    }
  }

  private drop(connection: Connection, fault?: Lost): void {
    this.open.delete(connection);
    connection.destroy(fault);
  }

  private report(reason?: string): void {
    const reachable = reason === undefined;
    if (reachable === this.state.reachable && reason === this.state.reason) return;
    const since = reachable === this.state.reachable ? this.state.since : new Date().toISOString();
    this.state = { kind: "postgres", reachable, since, ...(!reachable && { reason }) };
    this.wasEverReached ||= reachable;
    // So that `status --watch` shows an outage as it begins.
    if (!reachable) for (const listener of this.listeners) listener();
    this.options.onState?.(this.state);
  }

  private async keepUp(tend: Parameters<Link["start"]>[0], tried: () => void): Promise<void> {
    const { signal } = this.closing;
    for (let delay = 0; !signal.aborted; delay = Math.min(2 * delay + 50, longestRetryMs)) {
      await pause(delay, signal);
      const since = this.state.since;
      const reason = await this.listen(tend, tried).catch(reasonOf);
      if (signal.aborted) return;
      if (since !== this.state.since) delay = 0;
      this.report(reason);
      // Their queries could wait for ever on a network that has gone silent.
      for (const connection of this.open) this.drop(connection, new Lost(reason));
      this.idle = [];
      tried();
    }
  }

  /** Lasts as long as its connection, and throws why that ended. */
  private async listen(tend: Parameters<Link["start"]>[0], onReached: () => void): Promise<never> {
    this.closing.signal.throwIfAborted();
    this.url = this.options.url();
    const connection = await this.connect(listenerName);
    const ended = new AbortController();
    const hint = (): void => {
      for (const listener of this.listeners) listener();
    };
    connection.client.on("notification", hint).on("end", () => ended.abort());
    await connection.run("LISTEN roster");
    for (let isNew = true; ; isNew = false) {
      const impatient = setTimeout(() => connection.destroy(new Lost(reasonOf("timeout"))), silenceMs);
      await tend(connection, isNew).finally(() => clearTimeout(impatient));
      this.report();
      onReached();
      // A notice that was sent while nobody listened is not kept.
      hint();
      await pause(heartbeatMs, ended.signal);
    }
  }
}
