// A command that waits to be run as an agent. Whichever controller has that agent's runner takes it.
import type { Check, Layer } from "../../../formulas/types.ts";
import type { RecordKind } from "../../store/records.ts";
import { later, type Work } from "../context.ts";

interface Common {
  agent: string;
  env: Record<string, string>;
  timeoutMs: number;
  /** Set once it is taken: the time by which its result must have come. */
  leaseEnds?: string;
}

export type Job = Common &
  ({ order: string; exec: string; layer: Layer } | { molecule: string; task: string; check: Check });

export interface JobResult {
  passed: boolean;
  /** How it ended, as in "exited with 1". */
  ending: string;
  output: string;
}

export const jobs: RecordKind<Job> = { name: "job" };

/** Beyond the command's own limit, for it to be started, ended and reported. */
const graceMs = 30_000;

/** Undefined when another controller was first. */
export async function takeJob(work: Work, name: string): Promise<Job | undefined> {
  const { records } = work;
  const job = await records.get(jobs, name);
  if (job === undefined || job.leaseEnds !== undefined) return undefined;
  const taken = { ...job, leaseEnds: later(work, job.timeoutMs + graceMs) };
  await records.put(jobs, name, taken);
  return taken;
}

/** False when the job has been withdrawn or given up since it was taken, and its result no longer counts. */
export async function removeTaken({ records }: Work, name: string, { leaseEnds }: Job): Promise<boolean> {
  const job = await records.get(jobs, name);
  if (job === undefined || job.leaseEnds !== leaseEnds) return false;
  await records.remove(jobs, name);
  return true;
}
