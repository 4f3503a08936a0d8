// The controller as a process: its signals, its log, and its word to whoever detached it.
import { discoverProject } from "../config/discover.ts";
import { loadProject } from "../config/load.ts";
import { soundWorkflows } from "../config/workflows.ts";
import { type Finding, RosterError } from "../roster/finding.ts";
import { quote } from "../roster/text.ts";
import { startController } from "../runtime/controller/controller.ts";
import { takeHandover } from "../runtime/controller/handover.ts";
import { isDown, standBy, stayDown } from "../runtime/controller/standby.ts";
import type { TeamConfig } from "../runtime/controller/team.ts";
import { controllerActor } from "../runtime/work/context.ts";
import type { CommonOptions, ExitCode } from "./command.ts";
import { detachedVariable, nextSteps, type Start } from "./commands/up.ts";
import { printFindings } from "./findings.ts";
import { ownCommand } from "./own-command.ts";
import { note } from "./terminal.ts";

function log(text: string): void {
  note(`${new Date().toISOString()} ${text}`);
}

export async function runController(options: CommonOptions, stateFolder: string): Promise<ExitCode> {
  const isDetached = process.env[detachedVariable] !== undefined;
  delete process.env[detachedVariable];
  const tell = (start: Start): Promise<unknown> =>
    new Promise((resolve) => (isDetached && process.send ? process.send(start, resolve) : resolve(null)));
  // The log may be on the disk that is full.
  process.stderr.removeAllListeners("error").on("error", () => {});

  const isService = options.deployed === true && process.env.LISTEN_PID === String(process.pid);
  const { doors = [], withRunners } = isService ? takeHandover(options.directory, log) : {};
  if (isService && isDown(stateFolder)) {
    log("the team is down until `roster up`");
    await standBy(doors, stateFolder);
    // systemd starts the next process, which finds the team up.
    return 0;
  }

  const runners = {
    own: ownCommand(options, discoverProject(options.directory).root),
    remote: isService,
    expected: withRunners,
  };
  let warnings: Finding[] = [];
  let isManual = false;
  const load = async (): Promise<TeamConfig> => {
    const { project, roster, settings, registry, ...rest } = await loadProject(options);
    const { findings, ...workflows } = await soundWorkflows({ roster, sources: rest.sources });
    warnings = [...rest.warnings, ...findings];
    isManual = Object.values(roster.agents).every(({ harness }) => harness === undefined);
    printFindings(warnings, options.directory);
    return { root: project.root, roster, settings, registry, workflows };
  };
  const { team, stopped, ...started } = await startController({
    stateFolder,
    load,
    doors,
    log,
    runners,
  }).catch(async (error) => {
    if (error instanceof RosterError) await tell({ errors: error.findings });
    throw error;
  });

  let wasSignalled = false;
  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.once(signal, () => {
      wasSignalled = true;
      // For a service, a signal is a restart.
      team.stop({ keepSessions: isService });
    });
  }
  process.on("SIGHUP", () => team.reload(controllerActor).catch((error: Error) => log(error.message)));
  log(`the controller is running, with its state in ${quote(stateFolder)}`);
  printFindings(started.warnings, options.directory);
  if (!isService && !isDetached) note(nextSteps(isManual));
  await tell({ warnings: [...warnings, ...started.warnings], isManual });
  await stopped;
  if (isService && !wasSignalled) stayDown(stateFolder);
  log("the controller has stopped");
  return 0;
}
