// What a person says in `roster setup`, as a profile and a confirmation. Pure.
import { refuse } from "../roster/finding.ts";
import { type TierName, tierNames } from "../roster/tiers.ts";
import type { Ability } from "./abilities.ts";
import type { Confirmation, Observation } from "./observation.ts";
import { bindingOf } from "./profile.ts";
import type { ProfileRecord } from "./profile-store.ts";
import { effortPolicies } from "./schema/profile.ts";

export interface Answers {
  /** One model for everything, or a model for each tier. */
  model?: string | undefined;
  tiers?: Partial<Record<TierName, string>> | undefined;
  /** A policy or a literal. With one model, only `standard` and `review` count. */
  effort?: Partial<Record<TierName, string | undefined>> | undefined;
  can?: readonly Ability[] | undefined;
  concurrency?: number | undefined;
  /** What a harness without a probe takes, lowest first. */
  efforts?: readonly string[] | undefined;
}

export function answersIn({ profile, confirmed }: ProfileRecord): Answers {
  const bindings = tierNames.map((tier) => [tier, bindingOf(profile, tier)] as const);
  return {
    ...(profile.model_mode === "single"
      ? { model: bindingOf(profile, "standard").model }
      : { tiers: Object.fromEntries(bindings.map(([tier, { model }]) => [tier, model])) }),
    effort: Object.fromEntries(bindings.map(([tier, { effort }]) => [tier, effort?.value ?? effort?.policy])),
    can: confirmed?.can,
    concurrency: confirmed?.concurrency,
    efforts: confirmed?.efforts,
  };
}

/** What is not said again stays as it was. Efforts go when the mode changes, as they meant something else. */
export function amended(earlier: Answers, given: Answers): Answers {
  const isTiered = given.model === undefined && (given.tiers ?? earlier.tiers) !== undefined;
  const keepsMode = isTiered === (earlier.tiers !== undefined);
  return {
    ...(isTiered ? { tiers: { ...earlier.tiers, ...given.tiers } } : { model: given.model ?? earlier.model }),
    effort: { ...(keepsMode && earlier.effort), ...given.effort },
    can: given.can ?? earlier.can,
    concurrency: given.concurrency ?? earlier.concurrency,
    efforts: given.efforts ?? earlier.efforts,
  };
}

/** The part of a profile that binds models. It is checked with the rest. */
export function bindingsFrom({ model, tiers, effort = {} }: Answers): object {
  const effortFor = (tier: TierName): object | undefined => {
    const word = effort[tier];
    if (word === undefined) return undefined;
    return effortPolicies.some((it) => it === word) ? { policy: word } : { value: word };
  };
  if (tiers === undefined) {
    const single_model = {
      model,
      execution_effort: effortFor("standard"),
      review_effort: effortFor("review"),
    };
    return { model_mode: "single", single_model };
  }
  const unbound = tierNames.filter((tier) => tiers[tier] === undefined);
  if (unbound.length > 0)
    refuse("profile", `every tier needs a model; add ${unbound.map((tier) => `--${tier}`).join(", ")}`);
  const bound = tierNames.map((tier) => [
    tier,
    { model: tiers[tier], source: "user-confirmed", effort: effortFor(tier) },
  ]);
  return { model_mode: "multi", tiers: Object.fromEntries(bound) };
}

export function confirmationFrom(
  { model, tiers, can = [], concurrency, efforts = [] }: Answers,
  observation: Observation | undefined,
  now: Date,
): Confirmation | undefined {
  const common = { at: now.toISOString(), client_version: observation?.version, can: [...can], concurrency };
  if (observation?.models !== undefined) return can.length > 0 || concurrency ? common : undefined;
  if (tiers !== undefined && !can.includes("switch-model"))
    refuse(
      "profile",
      "tiers need a harness that can change model in a session; confirm it with --can switch-model",
    );
  return {
    ...common,
    // Nothing could show which model is in use, so one model means that the harness stays on it.
    can: tiers === undefined ? can.filter((it) => it !== "switch-model") : [...can],
    models: [...new Set(tiers === undefined ? [model ?? ""] : Object.values(tiers))],
    efforts: [...efforts],
  };
}
