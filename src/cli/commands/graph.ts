import { chartOf } from "../../graph/chart.ts";
import { renderGraph } from "../../graph/render.ts";
import type { GraphFormat } from "../../roster/graph-formats.ts";
import type { CommonOptions, ExitCode } from "../command.ts";
import { loadRuntime } from "../load.ts";
import { printNotes } from "../notes.ts";
import { printDocument, printJson } from "../terminal.ts";

export async function run(options: CommonOptions & { format?: GraphFormat }): Promise<ExitCode> {
  const { roster, settings, registry } = await loadRuntime(options);
  if (options.json) printJson(chartOf(roster));
  else printDocument(renderGraph(roster, options.format ?? settings.ui.graphFormat));
  await printNotes(registry, "graph");
  return 0;
}
