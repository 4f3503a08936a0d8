import { clean } from "../roster/clean.ts";
import { agentInputSchema, agentSchema } from "../roster/schema/agent.ts";
import { teamSchema } from "../roster/schema/roster.ts";
import { valueAt } from "../roster/schema/walk.ts";
import { builtInLayer, type Layer, originsOf, type ValueOrigin } from "./layers.ts";
import type { Runtime } from "./load.ts";

/** Who set each value of the effective roster, apart from the settings. */
export function rosterOrigins({ project, roster, sources }: Runtime): ValueOrigin[] {
  const file = project.configFile;
  const teamKeys = Object.entries(roster).filter(
    ([key]) => Object.hasOwn(teamSchema.shape, key) && valueAt(sources.written.config, [key]) !== undefined,
  );
  const team = originsOf(teamSchema, [
    builtInLayer(teamSchema),
    { layer: "project", file, value: Object.fromEntries(teamKeys) },
  ]);

  const builtIn = builtInLayer(agentSchema);
  const inherited = clean(valueAt(sources.written.config, ["defaults"]) ?? {}, null).value;
  const agents = Object.entries(roster.agents).flatMap(([name, agent]) => {
    const own = clean(sources.written.agents.get(name), name).value;
    const layers: Layer<unknown>[] = [
      { ...builtIn, value: { ...builtIn.value, description: agent.description } },
      { layer: "defaults", file, value: inherited },
      { layer: "project", file: sources.origins.get(name)?.file ?? file, value: own },
    ];
    return originsOf(agentInputSchema, layers).map((origin) => ({
      ...origin,
      path: ["agents", name, ...origin.path],
      value: valueAt(agent, origin.path) ?? origin.value,
    }));
  });
  return [...team, ...agents];
}
