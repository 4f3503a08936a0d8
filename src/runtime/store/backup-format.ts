// A backup is one JSON object a line: a header, the tasks, events and records, and an end that holds their checksum.
// It says nothing of tables or of time, so any later version can read it, and equal stores give equal bytes.
import { createHash } from "node:crypto";
import * as z from "zod";
import { refuse } from "../../roster/finding.ts";
import { statuses } from "./task.ts";

export const backupFormat = { format: "agent-roster-state", version: 1 };

/** Every backup of every version starts so. */
export const backupStart = `{"format":"${backupFormat.format}"`;

export interface BackupSummary {
  /** Mail, convoys and molecules among them. */
  tasks: number;
  events: number;
  records: number;
  /** Of every line before the end. */
  sha256: string;
}

const header = z.object({
  format: z.literal(backupFormat.format),
  version: z.int(),
  seq: z.int().optional(),
});
const link = z.string().nullable();

/** As much as the tables are made from. The checksum vouches for the rest. */
const entry = z.union([
  z.object({
    task: z.object({
      id: z.string(),
      type: z.string(),
      status: z.enum(statuses),
      priority: z.int(),
      assignee: link,
      parent: link,
      dependencies: z.array(z.object({ on: z.string(), type: z.string() })),
      labels: z.array(z.string()),
      claim: z.object({ session: link, leaseEnds: link }).nullable(),
    }),
  }),
  z.object({
    event: z.object({
      seq: z.int(),
      type: z.string(),
      ts: z.string(),
      actor: z.string(),
      subject: z.string().optional(),
      message: z.string().optional(),
    }),
  }),
  z.object({ record: z.object({ kind: z.string(), name: z.string(), value: z.json() }) }),
]);
const end = z.object({ end: z.object({ sha256: z.string() }) });

export type Entry = z.output<typeof entry> | { seq: number };

function damaged(cause: string): never {
  return refuse("backup", `nothing was imported, as the backup ${cause}`);
}

function parsed(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

function seqIn(line: string): number {
  const { version, seq = 0 } = header.safeParse(parsed(line)).data ?? {};
  if (version === undefined) refuse("backup", "that is not a file from `roster export state`");
  if (version > backupFormat.version)
    damaged(`has format ${version}, from a newer agent-roster; upgrade to open it`);
  return seq;
}

/** Hands over each entry, and only at the end knows whether they were right: `take` must be able to undo them. */
export async function readBackup(
  lines: AsyncIterable<string>,
  take: (entry: Entry) => Promise<void>,
): Promise<BackupSummary> {
  const hash = createHash("sha256");
  const counts = { tasks: 0, events: 0, records: 0 };
  let [number, sha256] = [0, ""];
  for await (const line of lines) {
    if (sha256 !== "") damaged("goes on after its end");
    const value = ++number === 1 ? { seq: seqIn(line) } : parsed(line);
    if (line.startsWith('{"end"')) {
      sha256 = hash.digest("hex");
      if (end.safeParse(value).data?.end.sha256 !== sha256) damaged("does not match its checksum");
      continue;
    }
    if (number > 1 && !entry.safeParse(value).success) damaged(`is damaged at line ${number}`);
    hash.update(`${line}\n`);
    const taken = value as Entry;
    if (!("seq" in taken)) counts["task" in taken ? "tasks" : "event" in taken ? "events" : "records"]++;
    await take(taken);
  }
  if (sha256 === "") damaged(number === 0 ? "is empty, or is none" : `is cut short after line ${number}`);
  return { ...counts, sha256 };
}
