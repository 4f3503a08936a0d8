import { spawn } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { environmentOf, type Subject } from "./measure.ts";

/** Notes the largest resident size so far, in kilobytes, of a process and of each below it. */
function notePeaks(pid: string, peaks: Map<string, number>): void {
  try {
    const peak = /^VmHWM:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1];
    if (peak !== undefined) peaks.set(pid, Number(peak));
    for (const thread of readdirSync(`/proc/${pid}/task`)) {
      const children = readFileSync(`/proc/${pid}/task/${thread}/children`, "utf8");
      for (const child of children.match(/\d+/g) ?? []) notePeaks(child, peaks);
    }
  } catch {
    // It has just ended.
  }
}

/** The sum of the peaks of a command and of all that it starts, such as esbuild. Needs Linux. */
export async function peakMegabytes(subject: Subject): Promise<number> {
  const { command, args, cwd, reset, verify } = subject;
  reset?.();
  const child = spawn(command, args, { cwd, env: environmentOf(subject), stdio: "ignore" });
  const peaks = new Map<string, number>();
  const watching = setInterval(() => notePeaks(String(child.pid), peaks), 2);
  const status = await new Promise((resolve) => child.on("exit", resolve));
  clearInterval(watching);
  if (status !== 0) throw new Error(`${command} ${args.join(" ")} failed`);
  if (peaks.size === 0) throw new Error("peak memory is read from /proc, which this system lacks");
  verify?.();
  return ([...peaks.values()].reduce((sum, peak) => sum + peak) * 1024) / 1e6;
}
