import { promptOf } from "../../roster/prompt.ts";
import { memberName } from "../../roster/text.ts";
import type { CommonOptions, ExitCode } from "../command.ts";
import { loadAndWarn } from "../load.ts";
import { printDocument, printJson } from "../terminal.ts";

export async function run(options: CommonOptions, [agent]: [string]): Promise<ExitCode> {
  const prompt = promptOf(await loadAndWarn(options), agent);
  if (options.json) printJson({ agent: memberName(agent), prompt });
  else printDocument(prompt);
  return 0;
}
