// `check --nix`: a second opinion from real Nix.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Examined } from "../config/load.ts";
import { readText } from "../files/decode.ts";
import { progress } from "../files/progress.ts";
import { judgeWithNix } from "../nix/judge.ts";
import { rosterModulePath as file } from "../nix/outputs.ts";
import { renderRoster } from "../nix/roster.ts";
import { error, type Finding, located, type Problem, warning } from "../roster/finding.ts";
import { renderPrompt } from "../roster/prompt.ts";
import { quote } from "../roster/text.ts";

function identity({ rule, agent, path, message }: Problem): string {
  return JSON.stringify([rule, agent, path, message]);
}

/** What Nix finds that the TypeScript rules did not, in the module that `gen` would write and in the one on disk. */
export async function nixFindings({ project, draft, roster, findings }: Examined): Promise<Finding[]> {
  if (draft === undefined) return [];
  progress("Waiting for Nix to judge the module");
  const fresh = renderRoster(draft);
  const { problems, prompts } = await judgeWithNix(fresh, file);
  const differing = Object.entries(roster?.agents ?? {})
    .filter(([name, agent]) => Object.hasOwn(prompts, name) && prompts[name] !== renderPrompt(agent))
    .map(([name]) =>
      error("nix", name, [], `Nix renders another prompt for ${quote(name)}; this is a bug in roster`),
    );

  const onDisk = existsSync(join(project.root, file)) ? readText(project.root, file) : fresh;
  const outdated =
    onDisk === fresh
      ? []
      : [
          warning("stale", null, [], "this generated file differs from the roster; run `roster gen`"),
          ...(await judgeWithNix(onDisk, file)).problems,
        ];

  const known = new Set(findings.map(identity));
  return [...problems, ...differing, ...outdated]
    .filter((problem) => !known.has(identity(problem)))
    .map(({ rule, severity, agent, path, message }) =>
      located({ rule, severity, agent, path, message }, { file }),
    );
}
