// What a config reads through `loadJson` as it loads. A hook's cache depends on it, and a host's bundle carries it.
import { AsyncLocalStorage } from "node:async_hooks";

/** Texts by absolute path. */
export type JsonReads = ReadonlyMap<string, string>;

const reads = new AsyncLocalStorage<Map<string, string>>();

export function noteJson(file: string, text: string): void {
  reads.getStore()?.set(file, text);
}

export async function notingJson<T>(load: () => Promise<T>): Promise<[T, JsonReads]> {
  const json = new Map<string, string>();
  return [await reads.run(json, load), json];
}
