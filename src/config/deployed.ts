// The project's extensions on a host, where `gen`'s bundle of them lies beside the manifest.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Handler } from "../extensions/define.ts";
import { type ExtensionLayer, type Registered, readExtensions } from "../extensions/read.ts";
import { located, RosterError, refuse } from "../roster/finding.ts";

export const handlersFile = "handlers.mjs";

/** These have had their say in `gen`, and the manifest holds the outcome. */
const compileTime: unknown[] = ["prompt.compile", "roster.rule", "gen.outputs"];

export function runsOnHost({ on }: Handler): boolean {
  return !compileTime.includes(on);
}

/** What an evaluated config registers. Throws if any of it is wrong. */
export function soundExtensions(config: { extensions?: unknown }, layer: ExtensionLayer): Registered {
  const { registered, problems } = readExtensions(config.extensions, layer);
  if (problems.length > 0) throw new RosterError(problems.map((problem) => located(problem)));
  return registered;
}

export async function deployedExtensions(root: string): Promise<Registered[]> {
  const path = join(root, handlersFile);
  if (!existsSync(path)) return [];
  const bundle = await import(pathToFileURL(path).href).catch((thrown: unknown) =>
    refuse(
      "extension",
      `on a host, which has none of the project's files, the config threw ${String(thrown)}`,
    ),
  );
  const registered = soundExtensions(await bundle.default, "project");
  return [{ ...registered, handlers: registered.handlers.filter(runsOnHost) }];
}
