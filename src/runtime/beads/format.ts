// Beads' JSONL, to and from tasks. Pure. What has no field here is carried along, so an export gives it back.
import * as z from "zod";
import { formatPath, refuse } from "../../roster/finding.ts";
import { quote } from "../../roster/text.ts";
import * as field from "../protocol/fields.ts";
import { type Dependency, edgesOf, outcomes, parentEdge, type Task } from "../store/task.ts";

const time = z.iso.datetime({ offset: true, error: "is not a time such as 2026-05-01T09:00:00Z" }).nullish();
const edge = z.looseObject({ depends_on_id: field.name, type: field.name.default("blocks") });

const beadSchema = z.looseObject({
  id: field.name.nullish(),
  title: field.title,
  description: field.text.nullish(),
  status: field.name.nullish(),
  priority: field.priority.nullish(),
  issue_type: field.name.nullish(),
  assignee: field.name.or(z.literal("")).nullish(),
  labels: field.names.nullish(),
  metadata: z.record(z.string(), z.unknown()).nullish(),
  dependencies: z.array(edge).nullish(),
  created_by: field.name.or(z.literal("")).nullish(),
  created_at: time,
  updated_at: time,
  closed_at: time,
  close_reason: field.text.nullish(),
  outcome: z.enum(outcomes).nullish(),
});

export type Bead = z.output<typeof beadSchema>;

const mostFaults = 10;

function readLine(line: string): { bead?: Bead; fault?: string } {
  let value: unknown;
  try {
    value = JSON.parse(line);
  } catch {
    return { fault: "is not valid JSON; the file has one object a line" };
  }
  if (![undefined, "issue"].includes(Object(value)._type)) return {};
  const { data, error } = beadSchema.safeParse(value);
  const faults = error?.issues.map(
    ({ path, message }) => `${formatPath(path.map(String)) || "the value"}: ${message}`,
  );
  return data === undefined ? { fault: faults?.join("; ") } : { bead: data };
}

/** `others` counts the lines that are no issue, such as memories. Refuses with every bad line, up to a few. */
export function parseBeads(text: string): { beads: Bead[]; others: number } {
  if (/^\s*\[/.test(text))
    refuse("import", "nothing was imported: this is a JSON array; `jq -c '.[]'` makes it one object a line");
  const beads: Bead[] = [];
  const faults: string[] = [];
  const lineOfId = new Map<string, number>();
  let others = 0;
  for (const [at, line] of text.split("\n").entries()) {
    if (line.trim() === "") continue;
    const { bead, fault } = readLine(line);
    const earlier = lineOfId.get(bead?.id ?? "");
    if (fault !== undefined) faults.push(`line ${at + 1}: ${fault}`);
    else if (bead === undefined) others++;
    else if (earlier !== undefined)
      faults.push(`line ${at + 1}: ${quote(bead.id ?? "")} is on line ${earlier} too`);
    else beads.push(bead);
    if (bead?.id) lineOfId.set(bead.id, at + 1);
  }
  const more = faults.length > mostFaults ? [`and ${faults.length - mostFaults} more`] : [];
  if (faults.length > 0)
    refuse("import", ["nothing was imported:", ...faults.slice(0, mostFaults), ...more].join("\n"));
  return { beads, others };
}

function instant(text: string | null | undefined): string | undefined {
  return text ? new Date(text).toISOString() : undefined;
}

function asText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** `blank` gives what the bead does not say. Only the edges to tasks that `exist` are drawn. */
export function taskOf(bead: Bead, blank: Task, exists: (id: string) => boolean): Task {
  const { id, title, description, priority, issue_type, assignee, labels, close_reason, outcome, ...rest } =
    bead;
  const { created_by, ...imported } = rest;
  const isClosed = bead.status === "closed" || bead.status === "tombstone";
  const edges = (bead.dependencies ?? [])
    .map(({ depends_on_id, type }) => ({ on: depends_on_id, type }))
    .filter(({ on }) => exists(on));
  const parent = edges.find(({ type }) => type === parentEdge);
  return {
    ...blank,
    id: id ?? blank.id,
    title,
    description: description ?? "",
    type: issue_type ?? blank.type,
    // A claim needs a holder, so work that was in progress elsewhere is open here.
    status: isClosed ? "closed" : "open",
    priority: priority ?? blank.priority,
    assignee: assignee || null,
    parent: parent?.on ?? null,
    dependencies: edges.filter((it) => it !== parent),
    labels: [...new Set(labels)],
    metadata: Object.fromEntries(Object.entries(bead.metadata ?? {}).map(([key, it]) => [key, asText(it)])),
    outcome: isClosed ? (outcome ?? (bead.status === "closed" ? "done" : "cancelled")) : null,
    closeReason: close_reason ?? null,
    createdBy: created_by || blank.createdBy,
    createdAt: instant(bead.created_at) ?? blank.createdAt,
    updatedAt: instant(bead.updated_at) ?? blank.updatedAt,
    closedAt: isClosed ? (instant(bead.closed_at) ?? blank.updatedAt) : null,
    imported,
  };
}

/** Where a value is still what an imported file said, it is written as that file wrote it. */
export function beadOf(task: Task): Record<string, unknown> {
  const was = (task.imported ?? {}) as Partial<Bead>;
  const timeOf = (now: string | null, then: string | null | undefined): string | undefined =>
    (instant(then) === now ? then : now) ?? undefined;
  const edgeOf = ({ on, type }: Dependency): object => ({
    ...was.dependencies?.find((it) => it.depends_on_id === on && it.type === type),
    issue_id: task.id,
    depends_on_id: on,
    type,
  });
  const metadata = Object.entries(task.metadata).map(([key, value]) => {
    const original = was.metadata?.[key];
    return [key, original !== undefined && asText(original) === value ? original : value];
  });
  const isUntouched =
    task.claim === null && (task.status === "closed") === /^(closed|tombstone)$/.test(was.status ?? "");
  const edges = edgesOf(task);
  return {
    id: task.id,
    title: task.title,
    ...was,
    description: task.description || undefined,
    status: (isUntouched && was.status) || task.status,
    priority: task.priority,
    issue_type: task.type,
    assignee: task.assignee ?? undefined,
    created_by: task.createdBy,
    created_at: timeOf(task.createdAt, was.created_at),
    updated_at: timeOf(task.updatedAt, was.updated_at),
    closed_at: timeOf(task.closedAt, was.closed_at),
    close_reason: task.closeReason ?? undefined,
    outcome: task.outcome === "done" ? undefined : (task.outcome ?? undefined),
    labels: task.labels.length > 0 ? task.labels : undefined,
    metadata: metadata.length > 0 ? Object.fromEntries(metadata) : undefined,
    dependencies: edges.length > 0 ? edges.map(edgeOf) : undefined,
  };
}
