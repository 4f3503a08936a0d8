// The hooks that a loaded project asks of a harness.
import type { Loaded } from "../config/load.ts";
import { hookUse } from "../extensions/hook-events.ts";
import type { OwnCommand } from "../harness/parts/grants.ts";
import type { Hooks } from "../harness/parts/hooks.ts";

type Source = Pick<Loaded, "roster" | "registry">;

/** Undefined when the config uses no event. */
export function projectHooks({ roster, registry }: Source): Hooks | undefined {
  const use = hookUse(registry, roster.detectors !== undefined);
  return Object.keys(use.events).length === 0 ? undefined : { ...use, via: "project" };
}

/** Hooks that work from any folder. With `accounts`, they are a host's. */
export function installedHooks(
  loaded: Source,
  { command, args }: OwnCommand,
  accounts?: string,
): Hooks | undefined {
  const hooks = projectHooks(loaded);
  const flags = accounts === undefined ? [] : ["--accounts", accounts];
  return (
    hooks && { ...hooks, via: accounts === undefined ? "launch" : "host", roster: [command, ...args], flags }
  );
}
