// Makes a registry of code that was compiled earlier.
import { deployedExtensions, soundExtensions } from "../config/deployed.ts";
import type { Registered } from "../extensions/read.ts";
import { Registry } from "../extensions/registry.ts";
import type { CacheEntry } from "./cache.ts";

export async function cachedRegistry(code: CacheEntry["code"]): Promise<Registry> {
  const registered: Registered[] = [];
  for (const [layer, text] of code) {
    const bundle = await import(`data:text/javascript;base64,${Buffer.from(text).toString("base64")}`);
    // A bundle's first file is the config.
    registered.push(soundExtensions(await (await bundle.default[0]()).default, layer));
  }
  return new Registry(registered);
}

export async function deployedRegistry(root: string): Promise<Registry> {
  return new Registry(await deployedExtensions(root));
}
