import { harnessFor } from "../../harness/launch/plan.ts";
import { agentNamed } from "../../roster/lookup.ts";
import { memberName } from "../../roster/text.ts";
import type { Roster } from "../../roster/types.ts";
import type { Where } from "./survey.ts";

/** The roster for one launch, in which that agent's `tier` has become a model. Its own `effort` still wins. */
export async function withTierResolved(roster: Roster, mention: string, where: Where): Promise<Roster> {
  const { tier, ...agent } = agentNamed(roster, mention);
  if (tier === undefined) return roster;
  const { resolveTier } = await import("../../routing/tier.ts");
  const { model, effort } = resolveTier(
    tier,
    harnessFor(roster, mention, where.harness),
    where.workspace ?? ".",
  );
  const resolved = { ...agent, model, effort: agent.effort ?? effort };
  return { ...roster, agents: { ...roster.agents, [memberName(mention)]: resolved } };
}
