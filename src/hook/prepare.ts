// The slow way to a plan: load the project as any command does.
import { basename, dirname, resolve } from "node:path";
import { type Compiled, compile } from "../config/compile.ts";
import { examine } from "../config/examine.ts";
import { openProject } from "../config/load.ts";
import { discoverUserConfig, readUserConfig } from "../config/user.ts";
import { hookUse } from "../extensions/hook-events.ts";
import type { Registered } from "../extensions/read.ts";
import type { Registry } from "../extensions/registry.ts";
import { withLock } from "../files/lock.ts";
import { writeAtomically } from "../files/write.ts";
import { hasErrors, RosterError } from "../roster/finding.ts";
import type { Roster } from "../roster/types.ts";
import { type CacheEntry, dataHash } from "./cache.ts";
import type { HookPlan } from "./plan.ts";

export function planOf({ agents, detectors, mediator }: Roster, registry: Registry): HookPlan {
  const escalations = Object.entries(agents).map(([name, { delegation }]) => [name, delegation.escalation]);
  return {
    ...hookUse(registry, detectors !== undefined),
    detectors,
    mediator,
    escalations: Object.fromEntries(escalations),
  };
}

function codeOf(compiled: Compiled | undefined, registered: Registered | undefined): CacheEntry["code"] {
  const bundle = compiled?.bundle;
  if (!registered?.handlers.length || bundle === undefined || bundle instanceof RosterError) return [];
  return [[registered.layer, bundle.code]];
}

function textsOf(compiled: Compiled | undefined): [string, string][] {
  if (compiled === undefined) return [];
  return [...compiled.texts].map(([file, text]) => [resolve(compiled.project.root, file), String(text)]);
}

/** Throws a `RosterError` unless the project is trusted and sound. */
export async function prepare(
  directory: string,
  trust: boolean,
): Promise<{ registry: Registry; entry: Omit<CacheEntry, "record" | "surroundings"> }> {
  const project = await openProject({ directory, trust });
  const found = discoverUserConfig();
  const personal = found && (await compile(found));
  const user = personal && (await readUserConfig(personal));
  const { roster, registry, sources, findings } = await examine(project, user ? [user.registered] : []);
  const all = [...(user?.findings ?? []), ...findings];
  if (roster === undefined || hasErrors(all))
    throw new RosterError(all.filter(({ severity }) => severity === "error"));
  const texts = Object.fromEntries([...textsOf(project), ...textsOf(personal)]);
  const json = [...sources.json, ...(user?.sources.json ?? [])];
  const data = Object.fromEntries(json.map(([file, text]) => [file, dataHash(text)]));
  const code = [...codeOf(personal, user?.registered), ...codeOf(project, registry.registered.at(-1))];
  return {
    registry,
    entry: { version: 1, texts, data, plan: planOf(roster, registry), code },
  };
}

export function writeCache(path: string, entry: CacheEntry): Promise<void> {
  return withLock(dirname(path), `${basename(path)}.lock`, () =>
    writeAtomically(path, JSON.stringify(entry), { mode: 0o600, durable: false }),
  );
}
