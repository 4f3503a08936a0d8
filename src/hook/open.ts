// Finds a hook's plan, and loads the handlers only for an event that has some.

import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { discoverProject, findProjectRoot } from "../config/discover.ts";
import { trustRecordPath } from "../config/trust-places.ts";
import type { Registry } from "../extensions/registry.ts";
import { cachePath, readCache, surroundingsOf } from "./cache.ts";
import { type HookPlan, hostPlanFile } from "./plan.ts";

export interface Where {
  directory: string;
  trust?: boolean | undefined;
  /** The folder is a host's, which its operator deployed. */
  deployed?: boolean | undefined;
}

export interface Opened {
  root: string;
  plan: HookPlan;
  registry(): Promise<Registry>;
}

/** Reads nothing that an agent can write: not its config, and no cache. */
function openDeployed(root: string): Opened {
  return {
    root,
    plan: JSON.parse(readFileSync(join(root, hostPlanFile), "utf8")),
    registry: async () => (await import("./revive.ts")).deployedRegistry(root),
  };
}

/** `beforeCode` is called before any of a config's code runs here. */
export async function openHooks(where: Where, beforeCode: () => Promise<void>): Promise<Opened> {
  const { directory, trust = false } = where;
  if (where.deployed) return openDeployed(directory);
  const root = findProjectRoot(directory) ?? discoverProject(directory).root;
  const path = cachePath(root, trust);
  const cached = readCache(path, root);
  if (cached !== undefined) {
    const registry = async (): Promise<Registry> => (await import("./revive.ts")).cachedRegistry(cached.code);
    return { root, plan: cached.plan, registry };
  }
  const record = basename(trustRecordPath(root));
  // Taken first, so that a change during the load leaves the entry out of date.
  const surroundings = surroundingsOf(root, record);
  const { prepare, writeCache } = await import("./prepare.ts");
  await beforeCode();
  const { registry, entry } = await prepare(root, trust);
  // Without a cache, the next call is only slower.
  await writeCache(path, { ...entry, record, surroundings }).catch(() => undefined);
  return { root, plan: entry.plan, registry: async () => registry };
}
