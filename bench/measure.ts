import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const repository = fileURLToPath(new URL("..", import.meta.url));

export interface Subject {
  command: string;
  args: readonly string[];
  cwd?: string;
  input?: string;
  env?: Record<string, string>;
  /** Runs before each run, and is not timed. */
  reset?: () => void;
}

export interface Figure {
  what: string;
  milliseconds: number;
  baseline: string;
  ratio: number;
  /** The largest ratio that meets the target, where there is one. */
  target?: number;
}

/** A case makes its files in `scratch`, which is removed afterwards. */
export type Case = (scratch: string) => Figure[] | Promise<Figure[]>;

export const emptyNode: Subject = { command: process.execPath, args: ["-e", ""] };

export function roster(args: readonly string[], rest: Partial<Subject> = {}): Subject {
  return { command: process.execPath, args: [join(repository, "dist/cli.js"), ...args], ...rest };
}

/** A new folder below `scratch` that holds these files. */
export function folderWith(scratch: string, files: Record<string, string>): string {
  const folder = mkdtempSync(join(scratch, "case-"));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

/** The wall time of one run, in milliseconds. A run that fails has no time. */
export function timeOnce({ command, args, cwd, input = "", env, reset }: Subject): number {
  reset?.();
  // Extra certificates make every Node start slower, which would flatter each ratio.
  const { NODE_EXTRA_CA_CERTS: _, ...inherited } = process.env;
  const start = performance.now();
  const result = spawnSync(command, args, { cwd, input, env: { ...inherited, ...env }, maxBuffer: 2 ** 30 });
  if (result.status !== 0)
    throw new Error(`${command} ${args.join(" ")} failed: ${result.error ?? result.stderr}`);
  return performance.now() - start;
}

function median(times: readonly number[]): number {
  return times.toSorted((left, right) => left - right)[times.length >> 1] ?? Number.NaN;
}

/** Medians of interleaved runs after one to warm up, so that a busy machine slows both alike. */
export function compare(
  subject: Subject,
  baseline: Subject,
  runs: number,
): Pick<Figure, "milliseconds" | "ratio"> {
  const pairs = Array.from(
    { length: runs + 1 },
    () => [timeOnce(subject), timeOnce(baseline)] as const,
  ).slice(1);
  const milliseconds = median(pairs.map(([time]) => time));
  return { milliseconds, ratio: milliseconds / median(pairs.map(([, time]) => time)) };
}
