// The effects of a launch: the run folder, the secrets and the process.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, rmSync } from "node:fs";
import { constants, homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { readSecrets } from "../../files/secrets.ts";
import { attempt } from "../../files/system-error.ts";
import { writeAtomically } from "../../files/write.ts";
import { refuse } from "../../roster/finding.ts";
import { quote } from "../../roster/text.ts";
import type { LaunchPlan } from "./plan.ts";
import { findProgram, leaveTrail } from "./program.ts";

const keyboardSignals: readonly NodeJS.Signals[] = ["SIGINT", "SIGQUIT"];
const signals: readonly NodeJS.Signals[] = [...keyboardSignals, "SIGTERM", "SIGHUP", "SIGUSR2"];

/** A path that nobody can guess. Nothing is made there until the launch starts. */
export function newRunFolder(): string {
  return join(tmpdir(), `roster-launch-${randomUUID()}`);
}

/** Runs a program on our terminal, and returns its exit code as a shell would give it. */
export async function runInForeground(
  command: string,
  args: readonly string[],
  env: NodeJS.ProcessEnv,
  wrappers: readonly string[] = [],
): Promise<number> {
  const program = findProgram(command, env, wrappers);
  const trail = leaveTrail(args, [...wrappers, program]);
  const child = spawn(program, args, { env: { ...env, ...trail }, stdio: "inherit" });
  const passOn = (signal: NodeJS.Signals): void => {
    // A terminal signals the harness itself, which would take a second Ctrl-C for the order to quit.
    if (!(process.stdin.isTTY && keyboardSignals.includes(signal))) child.kill(signal);
  };
  for (const signal of signals) process.on(signal, passOn);
  try {
    return await new Promise<number>((resolve, reject) => {
      child.on("error", reject);
      child.on("exit", (code, signal) => resolve(code ?? 128 + constants.signals[signal ?? "SIGKILL"]));
    });
  } finally {
    for (const signal of signals) process.off(signal, passOn);
  }
}

/** The harness would fail to parse its config, and print all of it, secrets included. */
function refuseUnpastable(variables: readonly string[], env: NodeJS.ProcessEnv): void {
  const awkward = variables.find((variable) => JSON.stringify(env[variable] ?? "").includes("\\"));
  if (awkward === undefined) return;
  const cause = `the secret ${quote(awkward)} holds a quote, backslash or line break, which this harness cannot take from a variable`;
  refuse("secret", `${cause}; give it to a local server as { file: "/path" }`);
}

/** Starts the harness, waits for it, and removes the run folder. Returns the harness's exit code. */
export async function startLaunch(plan: LaunchPlan, inherited: NodeJS.ProcessEnv): Promise<number> {
  const { runFolder } = plan;
  const env = { ...inherited, ...readSecrets(plan.secrets, inherited), ...plan.env };
  refuseUnpastable(plan.pasted, env);
  const answers = plan.answers?.(env) ?? [];
  if (answers.length > 0) await (await import("./answers.ts")).answerScreens(homedir(), answers);
  attempt("make", runFolder, () => mkdirSync(runFolder, { mode: 0o700 }));
  try {
    for (const { path, content, executable } of plan.files) {
      writeAtomically(join(runFolder, path), content, { mode: executable ? 0o700 : 0o600, durable: false });
    }
    return await runInForeground(plan.command, plan.args, env);
  } finally {
    rmSync(runFolder, { recursive: true, force: true });
  }
}
