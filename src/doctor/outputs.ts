import { gitAddCommand } from "../files/git.ts";
import { warning } from "../roster/finding.ts";
import { quote } from "../roster/text.ts";
import { type Diagnosis, diagnosis, type Situation, withOwnFix } from "./check.ts";

export async function outputs({ project }: Situation): Promise<Diagnosis[]> {
  if (project === undefined) return [];
  const { findings, untracked } = await project.outputs();
  const stale = findings.filter(({ rule }) => rule === "stale");
  const others = findings.filter(({ rule }) => rule !== "stale");
  // One command mends them all, so they make one finding.
  const more = stale.length > 1 ? `, and ${stale.length - 1} more are not up to date` : "";
  const found = [
    ...others.map(withOwnFix),
    ...stale
      .slice(0, 1)
      .map(withOwnFix)
      .map((first) => ({ ...first, message: first.message + more })),
  ];
  if (untracked.paths.length === 0) return found;
  const message = `git does not track ${untracked.paths.length} of the files that a flake needs, so Nix cannot see them`;
  const fix = `run ${quote(gitAddCommand(project.root, untracked))}`;
  return [...found, diagnosis(warning("untracked", null, [], message), fix)];
}
