// What the store needs of a database. Its SQL is written once, with `?` for each value.

export type Value = string | number | null;
export type Row = Record<string, Value>;

export interface Sql {
  all(text: string, values?: readonly Value[]): Promise<Row[]>;
  run(text: string, values?: readonly Value[]): Promise<void>;
  /** Ends a query that locks its rows until the commit. Empty where writers take turns anyway. */
  readonly forUpdate: string;
  /** The same, passing over the rows that another writer has locked. */
  readonly skipLocked: string;
}

/** `work` may be run again after a conflict, so it touches nothing but `sql`, and starts no other transaction. */
export interface Database {
  /** Sees only what is committed. */
  read<T>(work: (sql: Sql) => Promise<T>): Promise<T>;
  /** All or nothing. Resolves once the change is durable. */
  write<T>(work: (sql: Sql) => Promise<T>): Promise<T>;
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
