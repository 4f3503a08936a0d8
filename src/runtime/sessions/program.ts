// Runs a provider's own program: tmux, or the user's script.
import { execFile } from "node:child_process";
import { systemCause } from "../../files/system-error.ts";
import { failure, RosterError } from "../../roster/finding.ts";
import { quote } from "../../roster/text.ts";

export interface Asked {
  exitCode: number;
  stdout: string;
  stderr: string;
}

interface Asking {
  cwd: string;
  env?: NodeJS.ProcessEnv | undefined;
  input?: string | undefined;
}

const patienceMs = 30_000;

/** Throws only when the program gave no answer. */
export function ask(program: string, args: readonly string[], { input, ...place }: Asking): Promise<Asked> {
  const limits = { timeout: patienceMs, killSignal: "SIGKILL", maxBuffer: 64 * 1024 * 1024 } as const;
  return new Promise((resolve, reject) => {
    const child = execFile(program, args, { ...place, ...limits }, (error, stdout, stderr) => {
      const exitCode = error === null ? 0 : error.code;
      if (typeof exitCode === "number") return resolve({ exitCode, stdout, stderr });
      const cause = systemCause(error) ?? (error?.killed ? "it did not answer in time" : "it was killed");
      reject(new RosterError([failure("session", `cannot run ${quote(program)}: ${cause}`)]));
    });
    child.stdin?.on("error", () => {}).end(input);
  });
}

/** What it printed, unless it failed. */
export function succeeded(what: string, { exitCode, stdout, stderr }: Asked): string {
  if (exitCode === 0) return stdout;
  const cause = stderr.trim().slice(-500) || `it exited with ${exitCode}`;
  throw new RosterError([failure("session", `${what} failed: ${cause}`)]);
}
