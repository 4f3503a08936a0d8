import { members } from "../roster/team.ts";
import { sortedEntries } from "../roster/text.ts";
import type { Roster } from "../roster/types.ts";

export interface ChartNode {
  name: string;
  kind: "agent" | "human";
  mediator: boolean;
  description: string;
}

export interface ChartEdge {
  from: string;
  to: string;
  key: string;
  escalation: boolean;
}

export interface Chart {
  nodes: ChartNode[];
  edges: ChartEdge[];
}

/** The team as a graph, which every format draws. */
export function chartOf(roster: Roster): Chart {
  const agents = new Map(sortedEntries(roster.agents));
  const humans = new Map(Object.entries(roster.humans));
  const nodes = members(roster).map(
    (name): ChartNode => ({
      name,
      kind: agents.has(name) ? "agent" : "human",
      mediator: name === roster.mediator,
      description: (agents.get(name) ?? humans.get(name))?.description ?? "",
    }),
  );
  const edges = [...agents].flatMap(([from, agent]) =>
    sortedEntries(agent.delegation).map(([key, to]) => ({ from, to, key, escalation: key === "escalation" })),
  );
  // A mediating agent escalates to itself only to say that the chain ends there.
  return { nodes, edges: edges.filter(({ from, escalation }) => !(escalation && from === roster.mediator)) };
}

export function shorten(text: string, most: number): string {
  const characters = [
    ...text
      .slice(0, 4 * most)
      .replace(/\s+/g, " ")
      .trim(),
  ];
  return characters.length > most
    ? `${characters
        .slice(0, most - 1)
        .join("")
        .trimEnd()}…`
    : characters.join("");
}

/** What a member is, in a few words: for an agent, the first sentence of its description. */
export function caption({ kind, mediator, description }: ChartNode, most: number): string {
  if (mediator) return "mediator";
  return shorten(description.split(/[.:](?:\s|$)/, 1)[0] || kind, most);
}

export function edgesBy(edges: readonly ChartEdge[], end: "from" | "to"): Map<string, ChartEdge[]> {
  const groups = new Map<string, ChartEdge[]>();
  for (const edge of edges) groups.get(edge[end])?.push(edge) ?? groups.set(edge[end], [edge]);
  return groups;
}

/** Each agent's delegation other than escalation. */
export function handOffs({ edges }: Chart): Map<string, ChartEdge[]> {
  return edgesBy(
    edges.filter(({ escalation }) => !escalation),
    "from",
  );
}
