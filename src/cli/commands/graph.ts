import { chartOf } from "../../graph/chart.ts";
import type { GraphFormat } from "../../graph/formats.ts";
import { renderGraph } from "../../graph/render.ts";
import type { CommonOptions, ExitCode } from "../command.ts";
import { loadAndWarn } from "../load.ts";
import { printDocument, printJson } from "../terminal.ts";

export async function run(options: CommonOptions & { format?: GraphFormat }): Promise<ExitCode> {
  const roster = await loadAndWarn(options);
  if (options.json) printJson(chartOf(roster));
  else printDocument(renderGraph(roster, options.format ?? "tree"));
  return 0;
}
