// What the store needs of a database. Its SQL is written once, with `?` for each value.
import { failure, RosterError } from "../../roster/finding.ts";
import type { StoreState } from "./state.ts";

export type Value = string | number | null;
export type Row = Record<string, Value>;

export interface Sql {
  all(text: string, values?: readonly Value[]): Promise<Row[]>;
  /** May return before the statement is done. If it fails, so does the transaction. */
  run(text: string, values?: readonly Value[]): Promise<void>;
  /** Ends a query that locks its rows until the commit. Empty where writers take turns anyway. */
  readonly forUpdate: string;
  /** The same, passing over the rows that another writer has locked. */
  readonly skipLocked: string;
  /** Keeps any other writer that locks this name waiting until the commit. */
  lock(name: string): Promise<void>;
}

export interface WriteOptions {
  /**
   * It changes only the claims of tasks, or only events, so it may run beside others that say so. Any other write has
   * the store to itself: two at once could each add half of a cycle.
   */
  concurrent?: boolean;
}

/** Nothing was changed, and trying later may work. */
export class Unreachable extends RosterError {
  constructor(reason: string) {
    super([failure("store", `nothing was changed, as PostgreSQL cannot be reached: ${reason}`)]);
  }
}

/** `work` may be run again after a conflict, so it touches nothing but `sql`, and starts no other transaction. */
export interface Database {
  readonly state: StoreState;
  /** Sees what was committed at one moment. */
  read<T>(work: (sql: Sql) => Promise<T>): Promise<T>;
  /** A read that may take long, and have effects: it holds up nobody, and is never run again. */
  snapshot<T>(work: (sql: Sql) => Promise<T>): Promise<T>;
  /** All or nothing. Resolves once the change is durable. */
  write<T>(work: (sql: Sql) => Promise<T>, options?: WriteOptions): Promise<T>;
  /** How many other controllers are connected to it. */
  countOthers(): Promise<number>;
  /** Those of these hosts whose controllers are connected to it. */
  connected(hosts: readonly string[]): Promise<string[]>;
  /** A hint that there may be new events, from any writer. Returns the function that unsubscribes. */
  onCommit(listener: () => void): () => void;
  close(): Promise<void>;
}

export function placeholders(values: readonly unknown[]): string {
  return values.map(() => "?").join(", ");
}

/** A condition with its values, or nothing where a filter is not set. */
export type Condition = readonly [text: string, ...values: Value[]] | undefined | false;

export function where(conditions: readonly Condition[]): { text: string; values: Value[] } {
  const given = conditions.filter((it) => it !== undefined && it !== false);
  return {
    text: given.length === 0 ? "" : `WHERE ${given.map(([text]) => text).join(" AND ")}`,
    values: given.flatMap(([, ...values]) => values),
  };
}
