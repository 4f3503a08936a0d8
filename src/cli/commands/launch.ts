import { existsSync } from "node:fs";
import { homedir, userInfo } from "node:os";
import { basename, join } from "node:path";
import { manifestPath } from "../../files/manifest.ts";
import { shellWord } from "../../files/shell.ts";
import { type LaunchPlan, planLaunch } from "../../harness/launch/plan.ts";
import { wrappersBehind } from "../../harness/launch/program.ts";
import { newRunFolder, runInForeground, startLaunch } from "../../harness/launch/start.ts";
import { installedHooks } from "../../hook/register.ts";
import { withProjectTypes } from "../../project/gate-types.ts";
import { withTierResolved } from "../../project/routing/launch.ts";
import { located } from "../../roster/finding.ts";
import type { HarnessId } from "../../roster/harness-ids.ts";
import { memberName } from "../../roster/text.ts";
import type { CommonOptions } from "../command.ts";
import { printFindings } from "../findings.ts";
import { loadRuntime } from "../load.ts";
import { ownCommand } from "../own-command.ts";
import { printJson, printLines } from "../terminal.ts";

interface Options extends CommonOptions {
  harness?: HarnessId;
  program?: string;
  resume?: boolean;
  dryRun?: boolean;
}

function describe({ command, args, env, secrets, files, runFolder }: LaunchPlan): string[] {
  return [
    ...files.map(({ path }) => `would write ${runFolder}/${path}`),
    ...Object.entries(env).map(([name, value]) => `would set ${name}=${shellWord(value)}`),
    ...Object.entries(secrets).map(([name, { file, env }]) => `would read ${name} from ${file ?? `$${env}`}`),
    `would run ${[command, ...args].map(shellWord).join(" ")}`,
  ];
}

function wiredAccount(): string | undefined {
  return existsSync(join(homedir(), manifestPath)) ? userInfo().username : undefined;
}

export async function run(options: Options, [agent, args]: [string, string[]]): Promise<number> {
  const { harness, program, resume = false, json, dryRun = json } = options;
  const { env } = process;

  // A launch has prepared everything, and then met a wrapper in place of the harness.
  const wrappers = dryRun ? [] : wrappersBehind(args, env);
  if (wrappers[0] !== undefined && (program !== undefined || env.ROSTER_AGENT === memberName(agent))) {
    return runInForeground(program ?? basename(wrappers[0]), args, env, wrappers);
  }

  const choices = { harness, program, resume, args, env, account: wiredAccount(), runFolder: newRunFolder() };
  const { project, settings, registry, ...runtime } = await loadRuntime(options);
  const roster = await withTierResolved(withProjectTypes(runtime.roster, project.root), agent, options);
  const own = ownCommand(options, project.root);
  const hooks = installedHooks({ roster, registry }, own);
  const plan = await planLaunch(roster, agent, {
    ...choices,
    settings,
    registry,
    own,
    hooks,
    root: project.root,
    cwd: process.cwd(),
  });
  const { warnings, pasted: _, ...shown } = plan;
  const findings = warnings.map((problem) => located(problem));
  if (json) {
    printJson({ ok: true, ...shown, findings });
    return 0;
  }
  printFindings(findings, options.directory);
  if (!dryRun) return startLaunch(plan, env);
  printLines(describe(plan));
  return 0;
}
