// A large collection of agents imports in one command, in a few seconds.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { compare, emptyNode, type Figure, folderWith, roster } from "../measure.ts";

/** About 7 KB, like the files of public collections. One in twenty has front matter that is not valid YAML. */
function agentFile(at: number): [string, string] {
  const description = at % 20 === 0 ? "Use when: tests fail" : "Reviews one part of the code.";
  const body = "## Step\n\nRun `make ${target}` and read what it prints before going on.\n\n".repeat(100);
  const text = `---\nname: Agent ${at}\ndescription: ${description}\ntools: Read, Grep\ncolor: teal\n---\n\n${body}`;
  return [`collection/group${at % 25}/a${at}.md`, text];
}

export default function importFiles(scratch: string): Figure[] {
  const files = Object.fromEntries(Array.from({ length: 1000 }, (_, at) => agentFile(at)));
  const cwd = folderWith(scratch, { ...files, "roster.config.json": '{ "mediator": "owner" }' });
  const reset = (): void => rmSync(join(cwd, "agents"), { recursive: true, force: true });
  const subject = roster(["import", "collection"], { cwd, reset });
  return [
    { what: "`import`, 1,000 files", baseline: "an empty Node start", ...compare(subject, emptyNode, 5) },
  ];
}
