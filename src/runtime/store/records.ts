// Small named values that the controller keeps for itself, such as a session's state or an order's last run.
import type { Sql } from "./database.ts";

/** Ties the name of a kind to the type of its values. Both are part of the stored format. */
export interface RecordKind<T> {
  name: string;
  readonly valueType?: T;
}

export class RecordQueries {
  protected readonly sql: Sql;

  constructor(sql: Sql) {
    this.sql = sql;
  }

  async get<T>(kind: RecordKind<T>, name: string): Promise<T | undefined> {
    const [row] = await this.sql.all("SELECT body FROM records WHERE kind = ? AND name = ?", [
      kind.name,
      name,
    ]);
    return row && JSON.parse(String(row.body));
  }

  async all<T>(kind: RecordKind<T>): Promise<Map<string, T>> {
    const rows = await this.sql.all("SELECT name, body FROM records WHERE kind = ? ORDER BY name", [
      kind.name,
    ]);
    return new Map(rows.map(({ name, body }) => [String(name), JSON.parse(String(body))]));
  }
}

export class RecordTable extends RecordQueries {
  put<T>(kind: RecordKind<T>, name: string, value: T): Promise<void> {
    return this.sql.run(
      "INSERT INTO records (kind, name, body) VALUES (?, ?, ?) ON CONFLICT (kind, name) DO UPDATE SET body = excluded.body",
      [kind.name, name, JSON.stringify(value)],
    );
  }

  remove(kind: RecordKind<unknown>, name: string): Promise<void> {
    return this.sql.run("DELETE FROM records WHERE kind = ? AND name = ?", [kind.name, name]);
  }
}
