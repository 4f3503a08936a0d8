// An agent's `tier` becomes a model only at launch, and from the profile of whoever launches it.
import { refuse } from "../roster/finding.ts";
import { quote } from "../roster/text.ts";
import type { TierName } from "../roster/tiers.ts";
import { requestFrom, resolveEffort } from "./effort.ts";
import { bindingOf } from "./profile.ts";
import { profileInForce } from "./profile-store.ts";
import { workspaceAround } from "./workspace.ts";

export interface ModelChoice {
  model: string;
  effort?: string | undefined;
}

export function resolveTier(tier: TierName, harness: string, directory: string): ModelChoice {
  const workspace = workspaceAround(directory);
  const { profile, scale, saved_by } =
    profileInForce(harness, workspace) ??
    refuse(
      "profile",
      `the tier ${quote(tier)} needs a profile for ${harness}, and ${quote(workspace)} has none; run \`roster setup --harness ${harness}\``,
    );
  const { model, effort } = bindingOf(profile, tier);
  // A launch asks nobody, so an agent's tool call must not decide what it runs.
  if (saved_by !== "setup")
    refuse(
      "profile",
      `a tool saved the profile that binds the tier ${quote(tier)} to ${quote(model)}; confirm or change it with \`roster setup --harness ${harness}\``,
    );
  const request = requestFrom(effort);
  return { model, effort: request && resolveEffort(request, scale) };
}
