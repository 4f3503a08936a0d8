import { spawn } from "node:child_process";
import { systemCause } from "../../files/system-error.ts";
import { quote } from "../../roster/text.ts";
import { endTree } from "../sessions/processes.ts";
import type { Start } from "../sessions/provider.ts";
import type { Executed } from "./commands.ts";

export const longestOutput = 4000;
export const longestTimer = 2 ** 31 - 1;
/** For output that is still on its way when something that the command started holds the pipes open. */
const lingerMs = 500;

/** Runs a command to its end. When its time is up or `signal` aborts, all that it started ends with it. */
export function execute(
  { command: [program = "", ...args], cwd, env }: Start,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<Executed> {
  return new Promise((resolve) => {
    const child = spawn(program, args, { cwd, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    let [output, timedOut] = ["", false];
    let ending: Promise<void> | undefined;
    const end = (): void => {
      ending ??= endTree({ leader: child.pid ?? 0 }).catch(() => void child.kill("SIGKILL"));
    };
    const timer = setTimeout(
      () => {
        timedOut = true;
        end();
      },
      Math.min(timeoutMs, longestTimer),
    );
    signal.addEventListener("abort", end);
    const finish = async (exitCode: number | null): Promise<void> => {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      await ending;
      resolve({
        exitCode: ending === undefined ? exitCode : null,
        timedOut,
        output: output.replace(/\n$/, ""),
      });
    };

    const streams = [child.stdout, child.stderr];
    for (const stream of streams) {
      stream.setEncoding("utf8").on("data", (text: string) => {
        output = (output + text).slice(-longestOutput);
      });
    }
    child.on("error", (error) => {
      output = `cannot run ${quote(program)}: ${systemCause(error) ?? error.message}`;
      void finish(null);
    });
    child.on("exit", () => {
      clearTimeout(timer);
      setTimeout(() => streams.map((stream) => stream.destroy()), lingerMs).unref();
    });
    child.on("close", (exitCode) => finish(child.pid === undefined ? null : exitCode));
  });
}
