import { stringify } from "yaml";
import type { CommonOptions, ExitCode } from "../command.ts";
import { loadAndWarn } from "../load.ts";
import { printDocument, printJson } from "../terminal.ts";

export async function run(options: CommonOptions): Promise<ExitCode> {
  const roster = await loadAndWarn(options);
  if (options.json) printJson(roster);
  else printDocument(stringify(roster, { lineWidth: 0, aliasDuplicateObjects: false }));
  return 0;
}
