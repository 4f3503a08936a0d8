import { stringify } from "yaml";
import type { ValueOrigin } from "../../config/layers.ts";
import { loadAnywhere } from "../../config/load.ts";
import { rosterOrigins } from "../../config/roster-origins.ts";
import { formatPath } from "../../roster/finding.ts";
import type { CommonOptions, ExitCode } from "../command.ts";
import { printFindings } from "../findings.ts";
import { loadRuntime } from "../load.ts";
import { printNotes } from "../notes.ts";
import { printDocument, printJson, printLines } from "../terminal.ts";

function describe({ path, value, layer, file }: ValueOrigin): string {
  return `${formatPath(path)} = ${JSON.stringify(value)}  # ${layer}${file === null ? "" : `, ${file}`}`;
}

async function showOrigins(options: CommonOptions): Promise<void> {
  const loaded = await loadAnywhere(options);
  printFindings(loaded.warnings, options.directory);
  const origins = [...loaded.origins, ...("roster" in loaded ? rosterOrigins(loaded) : [])];
  if (options.json) printJson({ settings: loaded.settings, origins });
  else printLines(origins.map(describe));
}

async function showRoster(options: CommonOptions): Promise<void> {
  const { roster, registry } = await loadRuntime(options);
  if (options.json) printJson(roster);
  else printDocument(stringify(roster, { lineWidth: 0, aliasDuplicateObjects: false }));
  await printNotes(registry, "show");
}

export async function run(options: CommonOptions & { origins?: boolean }): Promise<ExitCode> {
  await (options.origins ? showOrigins : showRoster)(options);
  return 0;
}
