import type { HarnessId } from "../../roster/harness-ids.ts";
import { nativeProvider } from "../../roster/rules/providers.ts";
import { largeMap } from "../../roster/text.ts";
import type { Agent, Roster } from "../../roster/types.ts";
import type { Loss } from "../adapter.ts";
import { lossIf } from "../losses.ts";
import type { Named } from "./wiring.ts";

/** Any name but the aliases that only Claude Code knows. */
const ownName = /^(?!(opus|sonnet|haiku|fable|inherit)$)/;

/** The provider that an agent, or else its team, names. Undefined for the harness's own. */
export function providerOf(...choosers: { provider?: string | undefined }[]): string | undefined {
  const name = choosers.find(({ provider }) => provider !== undefined)?.provider;
  return name === nativeProvider ? undefined : name;
}

/** The team as one session sees it. A subagent uses the session's provider, which would not know another's model. */
export function servedBy(roster: Roster, provider: string | undefined): Roster {
  const agents = Object.entries(roster.agents).map(([name, agent]): [string, Agent] => [
    name,
    providerOf(agent, roster) === provider
      ? agent
      : { ...agent, provider: provider ?? nativeProvider, model: undefined },
  ]);
  return { ...roster, agents: largeMap(agents) };
}

/** The agent's model, if this harness can know the name. Otherwise the harness chooses, which beats failing every call. */
export function modelFor(
  id: HarnessId,
  [name, { model, harness = id }]: Named,
  known: RegExp = ownName,
): { model: string | undefined; losses: Loss[] } {
  // A model is named as the agent's own harness names it.
  if (model === undefined || harness !== id) return { model: undefined, losses: [] };
  const isKnown = known.test(model);
  return {
    model: isKnown ? model : undefined,
    losses: lossIf(!isKnown, name, "model", "is left out, since this harness names its models differently"),
  };
}
