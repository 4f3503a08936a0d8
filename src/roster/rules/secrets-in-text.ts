// Reads every text and key, so keys that the schema gains are covered. Twin of modules/lib/rules/secrets-in-text.nix.
import { fieldError, type Path, type Problem } from "../finding.ts";
import { isMap } from "../schema/walk.ts";
import { secretIn } from "../secret-text.ts";
import { firstLineOfProse, sortedEntries } from "../text.ts";
import type { DraftAgent, DraftRoster } from "../types.ts";
import { isPrivateKey } from "./public-key.ts";

interface Sighting {
  path: Path;
  what: string;
}

function inText(path: Path, text: string): Sighting[] {
  const what = secretIn(text);
  // The rules about keys refuse these, and no override applies.
  const isKeyList = path.at(-2) === "sshKeys" || path.at(-2) === "knownHosts";
  return what === undefined || (isKeyList && isPrivateKey(text)) ? [] : [{ path, what }];
}

/** Nearly every agent stops here, before any path is made. */
function holdsAny(value: unknown): boolean {
  if (typeof value === "string") return secretIn(value) !== undefined;
  if (Array.isArray(value)) return value.some(holdsAny);
  return isMap(value) && Object.keys(value).some((key) => holdsAny(key) || holdsAny(value[key]));
}

function sightings(path: Path, value: unknown): Sighting[] {
  if (typeof value === "string") return inText(path, value);
  if (Array.isArray(value)) return value.flatMap((item, at) => sightings([...path, at], item));
  if (!isMap(value)) return [];
  return sortedEntries(value).flatMap(([key, item]) => [
    ...inText([...path, key], key),
    ...sightings([...path, key], item),
  ]);
}

function report(agent: string | null, where: string): (sighting: Sighting) => Problem[] {
  return ({ path, what }: Sighting): Problem[] =>
    fieldError(
      "secret-in-text",
      agent,
      path,
      `holds what looks like ${what}, and every local user can read the roster; revoke it and use a secret's reference, or set \`allowSecretsInText\` ${where} if it is only an example`,
    );
}

function inAgent(name: string, agent: DraftAgent): Problem[] {
  if (agent.allowSecretsInText || !holdsAny([name, agent])) return [];
  const isDerived = ({ path }: Sighting): boolean =>
    path[0] === "description" && agent.description === firstLineOfProse(agent.role ?? "");
  return [...inText(["name"], name), ...sightings([], agent)]
    .filter((sighting) => !isDerived(sighting))
    .flatMap(report(name, "on the agent"));
}

export function secretsInText({ agents, ...settings }: DraftRoster): Problem[] {
  const entries = sortedEntries(agents);
  const allAllow = entries.length > 0 && entries.every(([, agent]) => agent.allowSecretsInText);
  return [
    ...(allAllow ? [] : sightings([], settings).flatMap(report(null, "in `defaults`"))),
    ...entries.flatMap(([name, agent]) => inAgent(name, agent)),
  ];
}
