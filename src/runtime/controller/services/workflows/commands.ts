// Runs the commands of orders and checks. None is awaited by a request or inside a transaction.
import { join } from "node:path";
import { userConfigFolder } from "../../../../config/user.ts";
import type { Layer } from "../../../../formulas/types.ts";
import { redact } from "../../../../roster/secret-text.ts";
import type { Execution } from "../../../runner/runners.ts";
import { controllerActor, type Work } from "../../../work/context.ts";
import { checkEnded } from "../../../work/workflows/advance.ts";
import { type Job, type JobResult, jobs, removeTaken, takeJob } from "../../../work/workflows/jobs.ts";
import { commandEnded } from "../../../work/workflows/orders.ts";
import type { Team } from "../../team.ts";

/** From here up, an exit code is the shell's: not executable, not found, or killed. */
const shellFaults = 126;

function folderOf({ config }: Team, layer: Layer): string {
  return layer === "user" ? userConfigFolder() : config.root;
}

export function shellExecution(
  team: Team,
  layer: Layer,
  script: string,
  { env, timeoutMs }: Omit<Execution, "command">,
): Execution {
  const folder = folderOf(team, layer);
  return {
    command: ["/bin/sh", "-c", script],
    env: { ...env, PACK_DIR: folder, ORDER_DIR: join(folder, "orders") },
    timeoutMs,
  };
}

function executionOf(team: Team, job: Job): Execution {
  if ("order" in job) return shellExecution(team, job.layer, job.exec, job);
  const { path, layer } = job.check;
  const program =
    layer !== undefined ? join(folderOf(team, layer), path) : path.startsWith("/") ? path : `./${path}`;
  return { command: [program], env: job.env, timeoutMs: job.timeoutMs };
}

/** Undefined when the controller stops first, or loses the runner. */
export async function execute(
  team: Team,
  agent: string,
  execution: Execution,
  signal: AbortSignal,
): Promise<(JobResult & { answered: boolean }) | undefined> {
  if (signal.aborted) return undefined;
  let onAbort = (): void => {};
  const stopped = new Promise<undefined>((resolve) => {
    onAbort = () => resolve(undefined);
  });
  signal.addEventListener("abort", onAbort);
  const ran = await Promise.race([team.runners.execute(agent, execution), stopped]);
  signal.removeEventListener("abort", onAbort);
  if (ran === undefined || (ran.exitCode === null && !team.runners.has(agent))) return undefined;
  const { exitCode, timedOut } = ran;
  const exit = exitCode === null ? "could not start, or was killed" : `exited with ${exitCode}`;
  const ending = timedOut ? `did not end within ${execution.timeoutMs / 1000}s` : exit;
  return {
    passed: exitCode === 0 && !timedOut,
    answered: !timedOut && exitCode !== null && exitCode < shellFaults,
    ending,
    output: redact(ran.output.replaceAll("\0", "").toWellFormed()),
  };
}

/** With no result, a check is run again, as it only looks. An order's command may have acted, so it is not. */
async function report(work: Work, name: string, job: Job, result: JobResult | undefined): Promise<void> {
  if (!(await removeTaken(work, name, job))) return;
  const lost = { passed: false, ending: "was interrupted, and may not have finished", output: "" };
  if ("order" in job) return commandEnded(work, job.order, job.agent, result ?? lost);
  if (result !== undefined) return checkEnded(work, job.molecule, job.task, result);
  await work.records.put(jobs, name, { ...job, leaseEnds: undefined });
  work.record({
    type: "check.queued",
    actor: work.actor.name,
    subject: job.task,
    payload: { agent: job.agent },
  });
}

/** Starts each job that this controller can run, and gives up on those whose controller has not reported in time. */
export async function startJobs(
  team: Team,
  running: Set<Promise<void>>,
  signal: AbortSignal,
): Promise<number | undefined> {
  const now = team.store.clock().getTime();
  let next = Number.POSITIVE_INFINITY;
  for (const [name, waiting] of await team.store.read(({ records }) => records.all(jobs))) {
    if (waiting.leaseEnds !== undefined) {
      if (Date.parse(waiting.leaseEnds) > now) next = Math.min(next, Date.parse(waiting.leaseEnds));
      else await team.work(controllerActor, (work) => report(work, name, waiting, undefined));
    } else if (team.runners.has(waiting.agent)) {
      next = Math.min(next, now + waiting.timeoutMs);
      const job = signal.aborted
        ? undefined
        : await team.work(controllerActor, (work) => takeJob(work, name));
      if (job === undefined) continue;
      const ending: Promise<void> = execute(team, job.agent, executionOf(team, job), signal)
        .then((result) => team.work(controllerActor, (work) => report(work, name, job, result)))
        .catch((error) => team.log(`the result of a command was not saved: ${String(error)}`))
        .finally(() => running.delete(ending));
      running.add(ending);
    }
  }
  return next;
}
