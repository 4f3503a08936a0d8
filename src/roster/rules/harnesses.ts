// Twin of modules/lib/rules/harnesses.nix.
import builtIn from "../../../modules/lib/rules/built-in-agents.json" with { type: "json" };
import { error, fieldError, type Problem, warning } from "../finding.ts";
import type { HarnessId } from "../harness-ids.ts";
import { suggester } from "../suggest.ts";
import { compareBytes, isBlank, isOneLine, quote, sortedEntries } from "../text.ts";
import type { DraftAgent, DraftRoster } from "../types.ts";

/** These find an agent whichever of `.`, `_` and `-` its name is spelt with. */
const looseHarnesses: readonly HarnessId[] = ["claude-code", "dsh"];

const commonTools = [
  "Agent",
  "Bash",
  "Edit",
  "Glob",
  "Grep",
  "NotebookEdit",
  "Read",
  "Task",
  "WebFetch",
  "WebSearch",
  "Write",
];

const suggestHarness = suggester(Object.keys(builtIn));
const suggestTool = suggester(commonTools);

function spelling(name: string): string {
  return name.replace(/[._]/g, "-");
}

export function wordFault(word: string | undefined): string | undefined {
  if (word === undefined || (isOneLine(word) && !word.startsWith("-"))) return undefined;
  return 'must be one line that does not start with "-"';
}

/** The vocabulary is open, so a misspelt tool would deny nothing without a word. */
function misspeltTool(name: string, tool: string, at: number): Problem[] {
  const advice = commonTools.includes(tool) ? "" : suggestTool(tool);
  if (!advice.startsWith("did you mean")) return [];
  return [
    warning(
      "harness",
      name,
      ["denyTools", at],
      `${quote(name)} denies ${quote(tool)}, which is no known tool; ${advice}`,
    ),
  ];
}

function settings(name: string, { model, effort, denyTools = [], native = {} }: DraftAgent): Problem[] {
  return [
    ...fieldError("harness", name, ["model"], wordFault(model)),
    ...fieldError("harness", name, ["effort"], wordFault(effort)),
    ...denyTools.flatMap((tool, at) => misspeltTool(name, tool, at)),
    ...sortedEntries(native).flatMap(([id]) =>
      Object.hasOwn(builtIn, id)
        ? []
        : fieldError("harness", name, ["native", id], `is not a harness; ${suggestHarness(id)}`),
    ),
  ];
}

export function harnesses(roster: DraftRoster): Problem[] {
  const agents = sortedEntries(roster.agents);
  const ids = [...(roster.harnesses ?? []), ...agents.flatMap(([, { harness }]) => harness ?? [])];
  const used = [...new Set(ids)].sort(compareBytes);
  const loose = used.find((id) => looseHarnesses.includes(id));
  const firsts = new Map(agents.toReversed().map(([name]) => [spelling(name), name]));

  const asSubagent = (name: string, { description, role = "" }: DraftAgent): Problem[] => {
    const problems: Problem[] = [];
    const hosts = used.filter((id) => (builtIn[id] as string[]).includes(spelling(name)));
    if (hosts.length > 0) {
      const message = `${quote(name)} is also the name of an agent built into ${hosts.join(" and ")}, and one will hide the other; rename it unless that is meant`;
      problems.push(warning("harness", name, [], message));
    }
    const first = firsts.get(spelling(name)) ?? name;
    if (loose !== undefined && first !== name) {
      problems.push(
        error(
          "harness",
          name,
          [],
          `${loose} takes ${quote(name)} and ${quote(first)} for one name; rename one of them`,
        ),
      );
    }
    if (description === undefined || !isBlank(description) || isBlank(role)) return problems;
    return [
      ...problems,
      ...fieldError("harness", name, ["description"], "is blank, so a harness would skip the agent"),
    ];
  };

  return agents.flatMap(([name, agent]) => [
    ...(used.length > 0 ? asSubagent(name, agent) : []),
    ...settings(name, agent),
  ]);
}
