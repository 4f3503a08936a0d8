import { type Condition, placeholders, type Row, type Sql, where } from "./database.ts";
import { parentEdge, structuralTypes, type Task } from "./task.ts";

/** Every filter that is set must hold. */
export interface TaskQuery {
  status?: Task["status"] | "unfinished" | undefined;
  type?: string | undefined;
  /** Leaves out mail, convoys and the other structural types. */
  workOnly?: boolean | undefined;
  /** Null for unassigned tasks. */
  assignee?: string | null | undefined;
  parent?: string | undefined;
  /** Tasks with an edge of one of these types to this task. */
  dependentOn?: { id: string; types: readonly string[] } | undefined;
  labels?: readonly string[] | undefined;
  /** Open work that nothing blocks, most urgent first. Any other query comes in the order of creation. */
  ready?: boolean | undefined;
  blocked?: boolean | undefined;
  /** Claimed, by any session or by this one. */
  held?: true | { session: string } | undefined;
  leaseEndedBy?: string | undefined;
  /** The id after which to go on, in the order of creation. */
  after?: string | undefined;
  limit?: number | undefined;
}

export interface Tally {
  assignee: string | null;
  count: number;
}

function pointingAt(id: string, types: readonly string[]): Condition {
  return [
    `id IN (SELECT source FROM edges WHERE target = ? AND type IN (${placeholders(types)}))`,
    id,
    ...types,
  ];
}

/** The constants are spelt as in the partial indexes, or those would not be used. */
function conditions(query: TaskQuery): Condition[] {
  const { status, type, assignee, parent, dependentOn, labels = [], held, leaseEndedBy, after } = query;
  return [
    query.ready === true && ["claimable = 1 AND blocked = 0"],
    (query.blocked === true || (status !== undefined && status !== "closed")) && ["status <> 'closed'"],
    query.blocked === true && ["blocked = 1"],
    status !== undefined && status !== "unfinished" && ["status = ?", status],
    type !== undefined && ["type = ?", type],
    query.workOnly === true && [`type NOT IN (${placeholders(structuralTypes)})`, ...structuralTypes],
    assignee === null ? ["assignee IS NULL"] : assignee !== undefined && ["assignee = ?", assignee],
    parent !== undefined && pointingAt(parent, [parentEdge]),
    dependentOn && pointingAt(dependentOn.id, dependentOn.types),
    ...labels.map((label): Condition => ["id IN (SELECT task FROM labels WHERE label = ?)", label]),
    typeof held === "object" && ["session = ?", held.session],
    (held !== undefined || status === "in_progress") && ["lease_ends IS NOT NULL"],
    leaseEndedBy !== undefined && ["lease_ends IS NOT NULL AND lease_ends <= ?", leaseEndedBy],
    after !== undefined && ["ordinal > (SELECT ordinal FROM tasks WHERE id = ?)", after],
  ];
}

function order({ ready, held, leaseEndedBy, status, type }: TaskQuery): string {
  if (ready) return "priority, ordinal";
  // Sorting on a sum keeps the planner from walking the whole table in order where an index finds the few that match.
  const isFew = held || leaseEndedBy || status === "in_progress" || (type && status && status !== "closed");
  return isFew ? "ordinal + 0" : "ordinal";
}

function taskIn({ body }: Row): Task {
  return JSON.parse(String(body));
}

export class TaskQueries {
  protected readonly sql: Sql;
  private readonly lock: string;

  /** `lock` ends each query for tasks. */
  constructor(sql: Sql, lock = "") {
    this.sql = sql;
    this.lock = lock;
  }

  async get(id: string): Promise<Task | undefined> {
    const [row] = await this.sql.all(`SELECT body FROM tasks WHERE id = ? ${this.lock}`, [id]);
    return row && taskIn(row);
  }

  list(query: TaskQuery): Promise<Task[]> {
    return this.select(query, this.lock);
  }

  async tally(query: TaskQuery): Promise<Tally[]> {
    const { text, values } = where(conditions(query));
    const rows = await this.sql.all(
      `SELECT assignee, count(*) AS n FROM tasks ${text} GROUP BY assignee`,
      values,
    );
    return rows.map(({ assignee, n }) => ({ assignee: assignee as string | null, count: Number(n) }));
  }

  async isBlocked(id: string): Promise<boolean> {
    return (await this.sql.all("SELECT 1 AS found FROM tasks WHERE id = ? AND blocked = 1", [id])).length > 0;
  }

  protected async select(query: TaskQuery, lock: string): Promise<Task[]> {
    const { text, values } = where(conditions(query));
    const limit = query.limit ?? Number.MAX_SAFE_INTEGER;
    const statement = `SELECT body FROM tasks ${text} ORDER BY ${order(query)} LIMIT ? ${lock}`;
    return (await this.sql.all(statement, [...values, limit])).map(taskIn);
  }
}
