import { spawn } from "node:child_process";
import { closeSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../../files/system-error.ts";
import { type Finding, failure, RosterError } from "../../roster/finding.ts";
import { quote } from "../../roster/text.ts";
import type { TeamApi } from "../../runtime/controller/operations/index.ts";
import { Client, reach } from "../../runtime/protocol/client.ts";
import { isRunByHost, operatorSocket, stateFolder } from "../../runtime/protocol/places.ts";
import type { CommonOptions, ExitCode } from "../command.ts";
import { printFindings } from "../findings.ts";
import { note, printJson, printLines } from "../terminal.ts";

interface Options extends CommonOptions {
  detach?: boolean;
}

/** What a detached controller tells the command that started it. */
export type Start = { warnings: readonly Finding[]; isManual: boolean } | { errors: readonly Finding[] };

/** Tells the second run of the same command line that it is the one in the background. */
export const detachedVariable = "ROSTER_DETACHED";

/** `isManual` says that no agent has a harness, so that work would only wait. */
export function nextSteps(isManual: boolean): string {
  return isManual
    ? "No agent has a `harness`, so none is started and their tasks wait. To start them:\n" +
        "  roster set defaults.harness claude-code && roster reload"
    : 'Hand out work with `roster sling <agent> "<work>"`, and follow it with `roster status`.';
}

async function runningPid(state: string): Promise<number | undefined> {
  const socket = await reach(operatorSocket(state));
  if (socket === undefined) return undefined;
  const team = new Client<TeamApi>(socket);
  return (await team.call("ping", {}).finally(() => team.close())).pid;
}

async function startDetached(state: string, log: string): Promise<Start> {
  attempt("create", state, () => mkdirSync(state, { recursive: true, mode: 0o700 }));
  const output = attempt("open", log, () => openSync(log, "a", 0o600));
  const child = spawn(process.execPath, process.argv.slice(1), {
    detached: true,
    stdio: ["ignore", output, output, "ipc"],
    env: { ...process.env, [detachedVariable]: "1" },
  });
  closeSync(output);
  return new Promise((resolve, reject) => {
    child.on("error", reject).on("message", (start: Start) => resolve(start));
    child.on("close", () =>
      resolve({ errors: [failure("controller", `the controller ended; see ${quote(log)}`)] }),
    );
  });
}

export async function run(options: Options): Promise<ExitCode> {
  if (isRunByHost(options.directory)) return (await import("../host-control.ts")).up(options);
  const state = stateFolder(options.directory);
  if (!options.detach || process.env[detachedVariable]) {
    return (await import("../foreground-controller.ts")).runController(options, state);
  }
  const log = join(state, "controller.log");
  const earlier = await runningPid(state);
  const start = earlier === undefined ? await startDetached(state, log) : { warnings: [], isManual: false };
  // Another `up` may have won the race, which is as good.
  const pid = earlier ?? (await runningPid(state));
  if ("errors" in start && pid === undefined) throw new RosterError(start.errors);
  const findings = "warnings" in start ? start.warnings : [];
  if (options.json) printJson({ ok: true, pid, wasRunning: earlier !== undefined, state, findings });
  else {
    printFindings(findings, options.directory);
    printLines([
      `the controller ${earlier ? "was already" : "is"} running, as process ${pid}; its log is ${log}`,
    ]);
    if (earlier !== undefined) note("To have it read an edited roster, run: roster reload");
    else if ("isManual" in start) note(nextSteps(start.isManual));
  }
  return 0;
}
