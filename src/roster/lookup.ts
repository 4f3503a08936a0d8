import { refuse } from "./finding.ts";
import { suggester } from "./suggest.ts";
import { memberName, quote } from "./text.ts";
import type { Agent, Roster } from "./types.ts";

/** The agent that a user named. Refuses, with a suggestion, when there is none. */
export function agentNamed({ agents }: Roster, mention: string): Agent {
  const name = memberName(mention);
  const agent = Object.hasOwn(agents, name) ? agents[name] : undefined;
  return agent ?? refuse("name", `there is no agent ${quote(name)}; ${suggester(Object.keys(agents))(name)}`);
}
