// What a harness can only be told in words.
import { posix } from "node:path";
import type { BlockEntry } from "../../files/entries/entry.ts";
import type { HarnessId } from "../../roster/harness-ids.ts";
import { quote } from "../../roster/text.ts";
import type { Agent, Roster } from "../../roster/types.ts";
import type { AccountPlace, Loss, Wiring } from "../adapter.ts";
import { lossIf } from "../losses.ts";
import { instructions } from "./agent-file.ts";
import { modelFor } from "./model.ts";
import { everyone, type Named } from "./wiring.ts";

export function limitNotes({ tools, denyTools = [], readOnly }: Partial<Agent>): string[] {
  const list = (rules: readonly string[]): string => rules.map(quote).join(", ");
  const allowed = tools?.length
    ? `Use only these tools, or their equivalents: ${list(tools)}.`
    : "Use no tools.";
  return [
    ...(tools === undefined ? [] : [allowed]),
    ...(denyTools.length > 0 ? [`Never use these tools, or their equivalents: ${list(denyTools)}.`] : []),
    ...(readOnly ? ["Do not create, change or delete any file."] : []),
  ];
}

/** The instructions, with the agent's limits said after them. */
export function instructionsWithLimits(agent: Agent): string {
  return instructions(agent, limitNotes(agent));
}

type Key = "tools" | "denyTools" | "readOnly" | "model" | "effort" | "mcp";

export const limitKeys: readonly Key[] = ["tools", "denyTools", "readOnly"];

function isSet(agent: Agent, key: Key | "role"): boolean {
  const value = agent[key];
  return key !== "tools" && Array.isArray(value) ? value.length > 0 : Boolean(value);
}

/** A loss for each of these keys that the agent sets. */
export function unexpressed([name, agent]: Named, keys: readonly Key[]): Loss[] {
  return keys.flatMap((key) => {
    const reason = limitKeys.includes(key)
      ? "asked for in the prompt, and not enforced"
      : "cannot be set here";
    return lossIf(isSet(agent, key), name, key, reason);
  });
}

/** For a harness that has subagents and no known hook to gate them. */
export function ungated({ spawnGate }: Roster, agents: readonly Named[]): Loss[] {
  const reason = "the spawn gate is not known to run here";
  return agents.flatMap(([name]) => lossIf(spawnGate !== undefined, name, "delegation", reason));
}

/** For what a harness takes only from its own files, which a launch does not change. */
export function notPassed([name, agent]: Named, keys: readonly (Key | "role")[], inAccount: boolean): Loss[] {
  const reason = "cannot be passed at launch; it applies only where the harness's own files have it";
  return keys.flatMap((key) => lossIf(!inAccount && isSet(agent, key), name, key, reason));
}

/** A path below the working directory, relative to the home. Outside the home nothing is ours, so the home stands in. */
export function atWork({ home, workingDirectory }: AccountPlace, path: string): string {
  const folder = posix.relative(home, workingDirectory);
  return folder.split("/")[0] === ".." ? path : posix.join(folder, path);
}

export function block(path: string, text: string): BlockEntry {
  return { kind: "block", path, comment: "html", text };
}

const teamNote = `## Team roles

Each member of this project's team has a role in \`.agents/roles/NAME.md\`. When you are asked to act as one of them and
have not been given the role, read that file and follow it.`;

/** A role file chooses no model and no effort, though a launch of the same harness can. */
export function launchOnly(id: HarnessId, named: Named, keys: readonly ("model" | "effort")[]): Loss[] {
  const [name, { effort }] = named;
  const { model, losses } = modelFor(id, named);
  const reason = "applies only under `roster launch`";
  return [
    ...losses,
    ...keys.flatMap((key) => lossIf({ model, effort }[key] !== undefined, name, key, reason)),
  ];
}

/** For a harness without named agents: the roles as files, and a pointer to them in `AGENTS.md`. */
export function roleFiles(roster: Roster): Wiring {
  const team = everyone(roster);
  const files = team.map(([name, agent]) => ({
    path: `.agents/roles/${name}.md`,
    content: instructionsWithLimits(agent),
  }));
  return {
    wanted: [...files, block("AGENTS.md", teamNote)],
    losses: team.flatMap((named) => unexpressed(named, limitKeys)),
  };
}
