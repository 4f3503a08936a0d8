// The controller cannot act as another user, so whatever runs as an agent goes through that agent's runner.
import { execa } from "execa";

export interface Execution {
  /** The program and its arguments. */
  command: readonly string[];
  /** Added to the agent's environment. */
  env: Record<string, string>;
  timeoutMs: number;
}

export interface Executed {
  /** Null when it was killed, or could not start. */
  exitCode: number | null;
  timedOut: boolean;
  /** The end of what it printed. */
  output: string;
}

export interface Runners {
  /** Whether this controller can run things as the agent now. */
  has(agent: string): boolean;
  /** Runs a command to its end in the agent's working directory, with its secrets. */
  execute(agent: string, execution: Execution): Promise<Executed>;
}

/** On a laptop, where every agent is the user who runs the controller. */
export function localRunners(cwd: string): Runners {
  return {
    has: () => true,
    async execute(
      agent: string,
      { command: [program = "", ...args], env, timeoutMs }: Execution,
    ): Promise<Executed> {
      const options = { cwd, env: { ...env, ROSTER_AGENT: agent }, timeout: timeoutMs };
      const ran = await execa(program, args, { ...options, all: true, reject: false, stdin: "ignore" });
      return { exitCode: ran.exitCode ?? null, timedOut: ran.timedOut, output: (ran.all ?? "").slice(-4000) };
    },
  };
}
