// What keeps a session's process. Every provider is held to test/unit/session-providers.test.ts.

export interface Start {
  /** The program and its arguments, which every local user can read. */
  command: readonly string[];
  cwd: string;
  /** The whole environment. It may hold secrets, so it never becomes an argument. */
  env: Readonly<Record<string, string>>;
}

export interface Observed {
  name: string;
  running: boolean;
  /** Null while it runs, and when nobody saw how it ended. */
  exitCode: number | null;
  /** A process of this machine that lasts as long as the session. */
  pid?: number | undefined;
}

export interface Attachment {
  command: string[];
  cwd: string;
}

/** A session outlives the process that started it. Once it has ended, it stays to be looked at until `stop`. */
export interface Provider {
  /** Without one, a harness runs headless. */
  hasTerminal(): Promise<boolean>;
  /** Refuses a name that is running, and replaces one that has ended. */
  start(name: string, start: Start): Promise<void>;
  /** Ends all of its processes, and forgets it. Succeeds when there is none. */
  stop(name: string): Promise<void>;
  /** Throws when it cannot tell, since a session that is left out counts as dead. */
  list(): Promise<Observed[]>;
  /** Types one line. Succeeds when there is no such session. */
  send(name: string, line: string): Promise<void>;
  /** The latest of what it printed, or nothing. */
  peek(name: string): Promise<string>;
  attach(name: string): Attachment;
}

/** The most that `peek` has to give. */
export const longestPeek = 100_000;
