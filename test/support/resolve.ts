import { resolveRoster } from "../../src/roster/resolve.ts";

/** Resolves the value of a `roster.config.json` with no disk. */
export function resolveConfig({ agents = {}, ...config }: Record<string, unknown>) {
  const { faults, verdicts, ...rosters } = resolveRoster({
    config,
    agents: new Map(Object.entries(agents as object)),
  });
  return { ...rosters, problems: [...faults, ...verdicts] };
}

/** Resolves a team whose mediator is `owner`. */
export function resolveTeam(agents: object, settings: object = {}) {
  return resolveConfig({ mediator: "owner", ...settings, agents });
}
