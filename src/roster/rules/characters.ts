// Twin of modules/lib/rules/characters.nix.
import { type Path, type Problem, warning } from "../finding.ts";
import { hasControlCharacter, quote, sortedEntries } from "../text.ts";
import type { DraftAgent, DraftRoster } from "../types.ts";

type Text = [Path, string];

function promptTexts(agent: DraftAgent): Text[] {
  const items = (section: "principles" | "constraints"): Text[] =>
    (agent[section] ?? []).map((item, at) => [[section, at], item]);
  return [
    [["role"], agent.role ?? ""],
    ...items("principles"),
    ...sortedEntries(agent.delegation ?? {}).map(([key]): Text => [["delegation", key], key]),
    [["context", "workingDirectory"], agent.context?.workingDirectory ?? ""],
    ...items("constraints"),
  ];
}

export function controlCharacters(roster: DraftRoster): Problem[] {
  return sortedEntries(roster.agents).flatMap(([name, agent]) =>
    promptTexts(agent)
      .filter(([, text]) => hasControlCharacter(text))
      .map(([path]) =>
        warning(
          "text",
          name,
          path,
          `${quote(name)} has a control character in its ${path[0]}; it is kept as written`,
        ),
      ),
  );
}
