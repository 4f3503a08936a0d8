import { readText } from "../../files/decode.ts";
import { quote } from "../../roster/text.ts";
import type { ExitCode } from "../command.ts";
import { type TeamOptions, textOrStdin, upload, withTeam } from "../team-client.ts";
import { count, note, printDocument, printJson, printLines } from "../terminal.ts";

interface Options extends TeamOptions {
  dropDangling?: boolean;
  all?: boolean;
}

export async function importTasks(options: Options, [file]: [string]): Promise<ExitCode> {
  const text = file === "-" ? textOrStdin(file) : readText(".", file);
  const result = await withTeam(options, async (team) => {
    await upload(team, text);
    return team.call("task.import", { dropDangling: options.dropDangling });
  });
  if (options.json) {
    printJson(result);
    return 0;
  }
  const { created, updated, kept, skipped, droppedEdges, strangers } = result;
  if (kept.length > 0) note(`left as they are, being newer here or held: ${kept.join(", ")}`);
  if (skipped > 0) note(`skipped ${count(skipped, "line")} with no issue, such as memories`);
  if (droppedEdges > 0) note(`left out ${count(droppedEdges, "edge")} to no task`);
  if (strangers.length > 0)
    note(`not on the team, so sling their tasks to somebody: ${strangers.map(quote).join(", ")}`);
  printLines([`created ${count(created, "task")}, and updated ${updated}`]);
  return 0;
}

export async function exportTasks(options: Options): Promise<ExitCode> {
  await withTeam(options, (team) => team.call("task.export", { all: options.all }, printDocument));
  return 0;
}
