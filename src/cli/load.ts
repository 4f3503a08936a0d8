import { loadProject } from "../config/load.ts";
import type { Roster } from "../roster/types.ts";
import type { CommonOptions } from "./command.ts";
import { printFindings } from "./findings.ts";

/** The checked roster, after its warnings have been shown. */
export async function loadAndWarn(options: CommonOptions): Promise<Roster> {
  const { roster, warnings } = await loadProject(options);
  printFindings(warnings, options.directory);
  return roster;
}
