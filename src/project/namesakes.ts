// Of two files that give an agent one name, a harness loads whichever it meets first, with that file's limits.
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../files/decode.ts";
import type { Wanted } from "../files/plan.ts";
import { type Finding, failure } from "../roster/finding.ts";
import { quote } from "../roster/text.ts";

/** The folders in which an agent is known by the `name` in its file, and how those files end. */
const agentFolders = [
  [".claude/agents", ".md"],
  [".codex/agents", ".toml"],
] as const;

function filesBelow(root: string, folder: string): string[] {
  try {
    return readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
      const path = `${folder}/${entry.name}`;
      return entry.isDirectory() ? filesBelow(root, path) : [path];
    });
  } catch {
    // The plan says what is wrong with a folder that it writes in.
    return [];
  }
}

function isRegular(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** An error for each file of the user's that has the name of an agent in `wanted`. */
export async function findNamesakes(root: string, wanted: readonly Wanted[]): Promise<Finding[]> {
  const ours = new Set(wanted.map(({ path }) => path));
  const findings: Finding[] = [];
  for (const [folder, ending] of agentFolders) {
    if (!wanted.some(({ path }) => path.startsWith(`${folder}/`))) continue;
    for (const file of filesBelow(root, folder).sort()) {
      if (ours.has(file) || !file.endsWith(ending) || !isRegular(join(root, file))) continue;
      const { declaredName } = await import("../harness/import/declared-name.ts");
      const name = declaredName(file, (path) => readText(root, path));
      if (typeof name !== "string") continue;
      const generated = `${folder}/${name}${ending}`;
      if (!ours.has(generated)) continue;
      const message = `this agent is named ${quote(name)}, like the generated ${generated}, and the harness would load either; move this file out of ${folder}, or rename one of the two`;
      findings.push(failure("ownership", message, { file }));
    }
  }
  return findings;
}
