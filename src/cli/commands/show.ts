import { stringify } from "yaml";
import type { ValueOrigin } from "../../config/layers.ts";
import { loadAnywhere } from "../../config/load.ts";
import { rosterOrigins } from "../../config/roster-origins.ts";
import { formatPath } from "../../roster/finding.ts";
import type { CommonOptions, ExitCode } from "../command.ts";
import { printFindings } from "../findings.ts";
import { loadAndWarn } from "../load.ts";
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

export async function run(options: CommonOptions & { origins?: boolean }): Promise<ExitCode> {
  if (options.origins) await showOrigins(options);
  else if (options.json) printJson(await loadAndWarn(options));
  else printDocument(stringify(await loadAndWarn(options), { lineWidth: 0, aliasDuplicateObjects: false }));
  return 0;
}
