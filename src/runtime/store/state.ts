// How a store is doing. Commands that only report it import this alone.

export interface StoreState {
  kind: "sqlite" | "postgres";
  reachable: boolean;
  /** When `reachable` last changed, or the store was opened. */
  since: string;
  /** Why it cannot be reached. It holds no part of the address. */
  reason?: string | undefined;
}

export function describeState({ kind, reachable, since, reason }: StoreState): string {
  if (kind === "sqlite") return "SQLite";
  if (reachable) return `PostgreSQL, connected since ${since}`;
  return `PostgreSQL, unreachable since ${since}: ${reason}; the controller keeps trying`;
}
