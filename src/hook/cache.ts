// Keeps a project's plan and compiled code between calls. An entry holds only while the trust record and every file
// that went into it are unchanged, and it lies beside the trust store, so whoever can forge it can grant trust anyway.
// It compares sources as texts and not by hash, as loading node:crypto would add a tenth to a call.
import { hash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { agentsFolder, configFilesIn } from "../config/discover.ts";
import { trustFolder } from "../config/trust-places.ts";
import { userFolder } from "../config/user-folders.ts";
import type { ExtensionLayer } from "../extensions/read.ts";
import { readText } from "../files/decode.ts";
import type { HookPlan } from "./plan.ts";

export interface CacheEntry {
  version: 1;
  surroundings: string;
  /** The name of the project's file in the trust store. */
  record: string;
  /** By absolute path. */
  texts: Record<string, string>;
  /** The hash of each file that `loadJson` read, by absolute path. These may hold secrets, so they are not copied. */
  data: Record<string, string>;
  plan: HookPlan;
  /** The bundle of each config that has handlers. */
  code: [ExtensionLayer, string][];
}

function orNull<T>(read: () => T): T | null {
  try {
    return read();
  } catch {
    return null;
  }
}

export function dataHash(text: string): string {
  return hash("sha256", text);
}

export function cachePath(root: string, trustOnce: boolean): string {
  const { dev, ino } = statSync(root);
  return join(userFolder("XDG_DATA_HOME"), "hooks", `${dev}-${ino}${trustOnce ? ".once" : ""}.json`);
}

/** What decides whether the project may run, and which files it is made of. */
export function surroundingsOf(root: string, record: string): string {
  const user = userFolder("XDG_CONFIG_HOME");
  const texts = [join(trustFolder(), record), join(root, "tsconfig.json"), join(root, "package.json")];
  const facts = [
    [import.meta.url, statSync(new URL(import.meta.url)).ctimeMs, process.version],
    [root, statSync(root).uid, configFilesIn(root), orNull(() => readdirSync(join(root, agentsFolder)))],
    // A dotfile manager changes a config by pointing a link elsewhere.
    [user, configFilesIn(user, "config").map((file) => statSync(join(user, file)).ino)],
    texts.map((path) => orNull(() => readFileSync(path, "utf8"))),
  ];
  return JSON.stringify(facts);
}

/** Undefined when there is none, or it is damaged or out of date. */
export function readCache(path: string, root: string): CacheEntry | undefined {
  const fresh = orNull(() => {
    const entry: CacheEntry = JSON.parse(readFileSync(path, "utf8"));
    if (entry.version !== 1 || entry.surroundings !== surroundingsOf(root, entry.record)) return null;
    const holds =
      Object.entries(entry.texts).every(([file, was]) => readText("/", file) === was) &&
      Object.entries(entry.data).every(([file, was]) => dataHash(readText("/", file)) === was);
    return holds ? entry : null;
  });
  return fresh ?? undefined;
}
