// The list of everything that `roster mcp` serves.
import type { ProjectOptions } from "../../config/load.ts";
import type { Tool } from "../tool.ts";
import { routingTools } from "./routing.ts";

export async function toolsFor(options: ProjectOptions & { workspace?: string }): Promise<Tool[]> {
  return routingTools(options.workspace ?? options.directory ?? ".");
}
