import { type Problem, warning } from "../roster/finding.ts";
import { quote } from "../roster/text.ts";
import type { Adapter, Loss } from "./adapter.ts";

const mostToName = 3;

export function lossIf(holds: boolean, agent: string, key: string, reason: string): Loss[] {
  return holds ? [{ agent, key, reason }] : [];
}

export function someOf(agents: readonly string[]): string {
  const rest = agents.length - mostToName;
  return agents.slice(0, mostToName).map(quote).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

/** One warning for each kind of loss, however many agents it affects. */
export function reportLosses({ title }: Pick<Adapter, "title">, losses: readonly Loss[]): Problem[] {
  const kinds = new Map<string, { first: Loss; agents: Set<string> }>();
  for (const loss of losses) {
    const id = `${loss.key} ${loss.reason}`;
    const kind = kinds.get(id) ?? { first: loss, agents: new Set() };
    kinds.set(id, kind);
    kind.agents.add(loss.agent);
  }
  return [...kinds.values()].map(({ first: { agent, key, reason }, agents }) =>
    warning("harness", agent, [key], `${title}, ${quote(key)} of ${someOf([...agents])}: ${reason}`),
  );
}
