import { homedir } from "node:os";
import { discoverProject, isCode } from "../../config/discover.ts";
import { readText } from "../../files/decode.ts";
import { parseJson } from "../../files/json.ts";
import { RosterError } from "../../roster/finding.ts";
import { isAgentName } from "../../roster/rules/names.ts";
import { isMap, valueAt } from "../../roster/schema/walk.ts";
import { type CommonOptions, type ExitCode, globalFlags } from "../command.ts";
import { candidates } from "../completion/candidates.ts";
import { scripts } from "../completion/scripts.ts";
import { groups } from "../program.ts";
import { printDocument, printLines } from "../terminal.ts";

/** A Tab must run none of a project's code, so agents that are inline in a TypeScript config are missed. */
function agentNames(directory: string): string[] {
  try {
    const { root, configFile, agentFiles } = discoverProject(directory);
    const config = isCode(configFile) ? {} : parseJson(readText(root, configFile), configFile);
    const inline = valueAt(config, ["agents"]);
    const names = [...agentFiles.map(({ name }) => name), ...(isMap(inline) ? Object.keys(inline) : [])];
    // A shell puts a candidate on the command line as it is.
    return names.filter(isAgentName).sort();
  } catch (error) {
    if (error instanceof RosterError) return [];
    throw error;
  }
}

export function printScript(shell: keyof typeof scripts): () => Promise<ExitCode> {
  return async () => {
    printDocument(scripts[shell]);
    return 0;
  };
}

export async function run(options: CommonOptions, [words]: [string[]]): Promise<ExitCode> {
  const found = candidates(words, {
    commands: Object.values(groups).flat(),
    globalFlags,
    agents: (directory) => agentNames(directory?.replace(/^~(?=\/|$)/, homedir) ?? options.directory),
  });
  printLines(found.map(({ value, description }) => (description ? `${value}\t${description}` : value)));
  return 0;
}
