// Anyone may write a plan, so it is held to the evidence and the profile again before it is previewed.
import { quote } from "../roster/text.ts";
import { unlistedEffort } from "./effort.ts";
import type { Facts } from "./evidence.ts";
import { modelsOf } from "./profile.ts";
import type { Profile } from "./schema/profile.ts";
import { type ExecutionConfig, effortOf, mainSlot, type Slot, slotsOf } from "./schema/result.ts";
import { concurrencyCap } from "./topology.ts";

function slotFaults(slot: Slot, profile: Profile, facts: Facts): string[] {
  const effort = effortOf(slot);
  const model = quote(slot.model);
  const isUnlisted = effort !== undefined && !facts.efforts.includes(effort);
  return [
    modelsOf(profile).includes(slot.model) ? undefined : `the profile does not name the model ${model}`,
    facts.models.includes(slot.model) ? undefined : `the host does not evidence the model ${model}`,
    isUnlisted
      ? (unlistedEffort({ value: effort }, facts) ?? `the host spells ${quote(effort)} otherwise`)
      : undefined,
    slot.effort === undefined || slot.effort === effort ? undefined : "`effort` and `reasoning` disagree",
  ].filter((fault) => fault !== undefined);
}

export function configFaults(config: ExecutionConfig, profile: Profile, facts: Facts): string[] {
  const { topology, readiness, work_items = [] } = config;
  const hasWorkers = topology.type === "controller-workers" || topology.type === "parallel-workers";
  const [cap, why] = hasWorkers ? concurrencyCap(facts, profile) : [1, "there are no workers"];
  const lacks = (isNeeded: boolean, isThere: boolean, what: string): string[] =>
    isNeeded && !isThere ? [`it needs ${what}, which the host does not evidence`] : [];
  const faults = [
    ...(readiness === "executable" ? [] : [`it is ${readiness}, and not executable`]),
    ...slotsOf(config).flatMap((slot) => slotFaults(slot, profile, facts)),
    ...lacks(topology.subagent_contexts === true, facts.subagents === "available", "subagents"),
    ...lacks(hasWorkers, [facts.subagents, facts.threads].includes("available"), "subagents or threads"),
    ...lacks(topology.type === "parallel-workers", facts.parallelism === "available", "parallelism"),
    ...lacks(
      work_items.some(({ model }) => model !== mainSlot(config).model),
      facts.perAgentSelection,
      "a model for each worker",
    ),
    ...(topology.concurrency > cap ? [`\`topology.concurrency\` is over ${cap} (${why})`] : []),
  ];
  return [...new Set(faults)].map((fault) => `config: ${fault}`);
}
