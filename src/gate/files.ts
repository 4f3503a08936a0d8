import type { KeyEntry } from "../files/entries/entry.ts";
import { formatJson } from "../files/json.ts";
import type { Wanted } from "../files/plan.ts";
import type { Roster } from "../roster/types.ts";
import renderScript from "./check-agent-spawn.sh.hbs";
import { requirements } from "./requirements.ts";

/** Where a project keeps the one gate that all its harnesses call. */
export const projectScript = ".claude/hooks/check-agent-spawn.sh";
export const projectSchema = ".claude/schemas/agent-spawn-requirements.json";

/** The same for every roster. */
export function gateScript(): string {
  return renderScript({});
}

/**
 * The whole schema of a host's gate. `accounts` maps each Unix account that the host provisions to its agent.
 * A project's schema has no accounts, so a person whose login has an agent's name is not taken for that agent.
 */
export function hostGateSchema(roster: Roster, accounts: Readonly<Record<string, string>>): string {
  return formatJson({ ...requirements(roster), accounts });
}

/** A project's script and its schema. Each type is an entry of its own, so one added by hand is kept. */
export function gateFiles(roster: Roster): Wanted[] {
  const { version, types, agents } = requirements(roster);
  const path = projectSchema;
  const key = (at: string[], value: unknown): KeyEntry => ({ kind: "key", path, format: "json", at, value });
  return [
    { path: projectScript, content: gateScript(), executable: true },
    key(["version"], version),
    ...Object.entries(types).map(([name, type]) => key(["types", name], type)),
    key(["agents"], agents),
  ];
}
