// Finds the harness's real program. In an agent's account, the command on the PATH is a wrapper that runs `roster launch`.
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join, resolve } from "node:path";
import { hashOf } from "../../files/manifest.ts";
import { refuse } from "../../roster/finding.ts";
import { quote } from "../../roster/text.ts";
import type { Agent } from "../../roster/types.ts";

/** Holds, a line each, the hash of the arguments that a launch passed on and the programs that it has tried. */
const trailVariable = "ROSTER_LAUNCH";

function callOf(args: readonly string[]): string {
  return hashOf(JSON.stringify(args));
}

export function leaveTrail(args: readonly string[], programs: readonly string[]): Record<string, string> {
  return { [trailVariable]: [callOf(args), ...programs].join("\n") };
}

/** When these very arguments come from a launch, the programs that it tried: all wrappers, which led back here. */
export function wrappersBehind(args: readonly string[], env: NodeJS.ProcessEnv): string[] {
  const [call, ...programs] = env[trailVariable]?.split("\n") ?? [];
  return call === callOf(args) ? programs : [];
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function programsNamed(command: string, env: NodeJS.ProcessEnv): string[] {
  // A relative folder on the PATH would let a project supply the program that is given the secrets.
  const folders = (env.PATH ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  const paths = command.includes("/") ? [resolve(command)] : folders.map((folder) => join(folder, command));
  return paths.filter(isProgram);
}

export function isInstalled(command: string, env: NodeJS.ProcessEnv): boolean {
  return programsNamed(command, env).length > 0;
}

/** An agent's own `command`, in which a word that starts with `./` is a path in the project. */
export function commandOf({ command = [] }: Agent, root: string): string[] {
  return command.map((word) => (word.startsWith("./") ? resolve(root, word) : word));
}

export function findProgram(
  command: string,
  env: NodeJS.ProcessEnv,
  wrappers: readonly string[],
  remedy = "install the harness, or name its real program with --program",
): string {
  const found = programsNamed(command, env);
  const real = found.find((path) => !wrappers.includes(path));
  if (real !== undefined) return real;
  const fault = command.includes("/") ? "is not a program" : "is not on the PATH";
  return refuse(
    "harness",
    `${quote(command)} ${found.length > 0 ? "only runs roster again" : fault}; ${remedy}`,
  );
}
