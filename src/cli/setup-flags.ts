import { type TierName, tierNames } from "../roster/tiers.ts";
import type { Ability } from "../routing/abilities.ts";
import type { Answers } from "../routing/answers.ts";

export interface AnswerFlags extends Partial<Record<TierName, string>> {
  model?: string;
  effort?: string[];
  efforts?: string;
  can?: Ability[];
  concurrency?: string;
}

/** `high` is for every tier, and `review=high` for one. `auto` leaves it to the task. */
function effortEntries(flag: string): [string, string | undefined][] {
  const [, tier, word = ""] = /^(?:([^=]*)=)?(.*)$/s.exec(flag) ?? [];
  return (tier === undefined ? tierNames : [tier]).map((name) => [name, word === "auto" ? undefined : word]);
}

export function usageFault({ effort = [], concurrency }: AnswerFlags): string | undefined {
  if (concurrency !== undefined && !/^[1-9]\d{0,5}$/.test(concurrency))
    return "--concurrency takes a whole number from 1";
  const isKnown = effort.flatMap(effortEntries).every(([name]) => tierNames.some((it) => it === name));
  return isKnown
    ? undefined
    : `--effort takes LEVEL or TIER=LEVEL, where TIER is one of ${tierNames.join(", ")}`;
}

export function answersFrom(flags: AnswerFlags): Answers {
  const { model, effort, efforts, can, concurrency } = flags;
  const tiers = tierNames.flatMap((tier) => (flags[tier] === undefined ? [] : [[tier, flags[tier]]]));
  return {
    model,
    tiers: tiers.length > 0 ? Object.fromEntries(tiers) : undefined,
    effort: effort && Object.fromEntries(effort.flatMap(effortEntries)),
    efforts: efforts === undefined ? undefined : [...new Set(efforts.split(/[\s,]+/).filter(Boolean))],
    can,
    concurrency: concurrency === undefined ? undefined : Number(concurrency),
  };
}
