// A ticket may name a delegation key. The roster says which agent that is.
import { suggester } from "../roster/suggest.ts";
import { memberName, quote } from "../roster/text.ts";
import type { Task } from "./schema/task.ts";

/** The part of a roster that routing reads. */
export type Delegations = Readonly<Record<string, { delegation: Readonly<Record<string, string>> }>>;

export interface Delegates {
  /** By delegation key. */
  agents: Map<string, string>;
  faults: string[];
}

export function delegatesOf({ agent, tickets }: Task, team: Delegations | undefined): Delegates {
  const agents = new Map<string, string>();
  const failed = (fault: string): Delegates => ({ agents, faults: [`task: ${fault}`] });
  if (!tickets.some(({ delegation }) => delegation !== undefined)) return { agents, faults: [] };
  if (team === undefined) return failed("a ticket names a `delegation` key, but no roster could be loaded");
  if (agent === undefined)
    return failed("a ticket names a `delegation` key; say whose it is with `agent` or --as");
  const caller = memberName(agent);
  const map = Object.hasOwn(team, caller) ? team[caller]?.delegation : undefined;
  if (map === undefined)
    return failed(`\`agent\`: there is no agent ${quote(caller)}; ${suggester(Object.keys(team))(caller)}`);

  const suggest = suggester(Object.keys(map));
  const faults = tickets.flatMap(({ delegation: key }, at) => {
    if (key === undefined) return [];
    const field = `task: \`tickets[${at}].delegation\``;
    if (!Object.hasOwn(map, key))
      return [`${field}: ${quote(caller)} does not delegate ${quote(key)}; ${suggest(key)}`];
    const target = memberName(map[key] ?? "");
    agents.set(key, target);
    return Object.hasOwn(team, target) ? [] : [`${field} leads to ${quote(target)}, who is not an agent`];
  });
  return { agents, faults };
}
