// The list of everything that `roster mcp` serves.
import type { ProjectOptions } from "../../config/load.ts";
import type { Tool } from "../tool.ts";

export async function toolsFor(_options: ProjectOptions): Promise<Tool[]> {
  return [];
}
