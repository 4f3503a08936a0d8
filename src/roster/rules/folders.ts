// The folders that a host makes for an agent. Twin of modules/lib/rules/folders.nix.
import system from "../../../modules/lib/rules/system-folders.json" with { type: "json" };
import { fieldError, type Problem, warning } from "../finding.ts";
import { absolutePathFault, pathFault, segments } from "../paths.ts";
import { accountName } from "../team.ts";
import { isBlank, quote, sortedEntries } from "../text.ts";
import type { DraftAgent, DraftRoster } from "../types.ts";

function sharedFault(path: string): string | undefined {
  const fault = absolutePathFault(path);
  if (fault !== undefined) return fault;
  const plain = `/${segments(path).join("/")}`;
  if (system.itself.includes(plain) || system.whole.includes(segments(path)[0] ?? "")) {
    return "belongs to the system; share a folder of its own, such as `/srv/project`";
  }
  // With one spelling for each folder, two agents' entries for it always meet.
  return plain === path ? undefined : `is not in its plainest form; write ${quote(plain)}`;
}

/** Only a warning: the prompt is still right, and the roster may never be deployed. */
function workingDirectory(name: string, agent: DraftAgent): Problem[] {
  const path = agent.context?.workingDirectory ?? "";
  const fault = accountName(name, agent) === null || isBlank(path) ? undefined : pathFault(path);
  if (fault === undefined) return [];
  const message = `a host will refuse the working directory of ${quote(name)}, which ${fault}`;
  return [warning("working-directory", name, ["context", "workingDirectory"], message)];
}

export function folders(roster: DraftRoster): Problem[] {
  return sortedEntries(roster.agents).flatMap(([name, agent]) => [
    ...workingDirectory(name, agent),
    ...sortedEntries(agent.sharedFolders ?? {}).flatMap(([path]) =>
      fieldError("shared-folder", name, ["sharedFolders", path], sharedFault(path)),
    ),
  ]);
}
