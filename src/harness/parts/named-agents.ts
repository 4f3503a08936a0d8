import type { HarnessId } from "../../roster/harness-ids.ts";
import type { Roster } from "../../roster/types.ts";
import type { Wiring } from "../adapter.ts";
import { markdownAgent } from "./agent-file.ts";
import { serversOf, sharedServerLosses } from "./mcp.ts";
import { modelFor } from "./model.ts";
import { withNative } from "./native.ts";
import { instructionsWithLimits, limitKeys, unexpressed, ungated } from "./prose.ts";
import { combine, type Named } from "./wiring.ts";

/** What a harness's Markdown agent can say beside `name` and `description`. Anything else is prose, or lost. */
export interface AgentFormat {
  id: HarnessId;
  /** The harness's key for each of the roster's. */
  keys: Partial<Record<"model" | "effort" | "readOnly", string>>;
  /** The models that the file can name. */
  models?: RegExp;
}

function namedAgent({ id, keys, models }: AgentFormat, folder: string, named: Named): Wiring {
  const [name, agent] = named;
  const { model, losses } = modelFor(id, named, models);
  const values = { model, effort: agent.effort, readOnly: agent.readOnly || undefined };
  const ours = Object.entries(keys).map(([key, field]) => [field, values[key as keyof typeof values]]);
  const native = withNative(id, named, { name, description: agent.description, ...Object.fromEntries(ours) });
  const lacking = [...limitKeys, "effort", ...(model ? (["model"] as const) : [])] as const;
  return {
    wanted: [markdownAgent(`${folder}/${name}.md`, native.fields, instructionsWithLimits(agent))],
    losses: [
      ...losses,
      ...native.losses,
      ...unexpressed(
        named,
        lacking.filter((key) => !(key in keys)),
      ),
    ],
  };
}

/** A file for each of `agents`, who all share the servers of `users`, and whose spawns no gate checks. */
export function namedAgents(
  format: AgentFormat,
  folder: string,
  roster: Roster,
  agents: readonly Named[],
  users: readonly Named[] = agents,
): Wiring {
  return combine([
    ...agents.map((named) => namedAgent(format, folder, named)),
    { losses: [...ungated(roster, users), ...sharedServerLosses(roster, agents, serversOf(roster, users))] },
  ]);
}
