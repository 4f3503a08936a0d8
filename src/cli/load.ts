import { loadProject, type Runtime } from "../config/load.ts";
import type { Roster } from "../roster/types.ts";
import type { CommonOptions } from "./command.ts";
import { printFindings } from "./findings.ts";

/** The checked roster and the settings, after the warnings have been shown. */
export async function loadRuntime(options: CommonOptions): Promise<Runtime> {
  const runtime = await loadProject(options);
  printFindings(runtime.warnings, options.directory);
  return runtime;
}

export async function loadAndWarn(options: CommonOptions): Promise<Roster> {
  return (await loadRuntime(options)).roster;
}
