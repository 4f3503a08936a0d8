import { shellWord } from "../files/shell.ts";
import { installedPath, isPackaged } from "../installation.ts";

/** The end of `roster --help`. A host's copy can start no project, and has no manual. */
export function firstSteps(): string {
  if (!isPackaged) return "";
  return `
To begin:
  roster init team && cd team     or: roster import .claude/agents
  roster gen                      check the roster, and write what it implies
  roster up --detach              run the team

Manual: ${installedPath("README.md")}
Demo:   sh ${shellWord(installedPath("examples/demo/run.sh"))}`;
}
