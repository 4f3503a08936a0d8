// Gathers what the router needs.
import { loadAnywhere, type ProjectOptions, type Runtime } from "../../config/load.ts";
import { decide, type Routed, type RouteRequest } from "../../routing/router.ts";

export type RouteOptions = ProjectOptions & Omit<RouteRequest, "now"> & { now?: Date };

export async function routeTask(options: RouteOptions): Promise<Routed> {
  const named = JSON.stringify(options.task).includes('"delegation"');
  const loaded = named ? await loadAnywhere(options) : undefined;
  const agents = loaded && "project" in loaded ? (loaded as Runtime).roster.agents : undefined;
  return decide({ ...options, agents, now: options.now ?? new Date() });
}
