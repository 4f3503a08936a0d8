// Where the workers of a decomposed task run, and how many at once.
import type { Facts } from "./evidence.ts";
import type { Profile } from "./schema/profile.ts";
import type { ExecutionConfig } from "./schema/result.ts";

export function concurrencyCap(facts: Facts, { capabilities }: Profile): [cap: number, why: string] {
  if (facts.parallelism !== "available") return [1, `parallelism is ${facts.parallelism}`];
  if (capabilities?.parallelism === "unavailable") return [1, "the profile rules parallelism out"];
  if (facts.cap === undefined) return [1, "the host's cap is unknown"];
  const own = capabilities?.concurrency ?? facts.cap;
  return own < facts.cap ? [own, "the profile's cap"] : [facts.cap, "the host's cap"];
}

export function topologyOf(
  facts: Facts,
  profile: Profile,
): { topology: ExecutionConfig["topology"]; context: string; why: string } {
  const subagent_contexts = facts.subagents === "available";
  if (!subagent_contexts && facts.threads !== "available") {
    return {
      topology: { type: "serial-tickets", concurrency: 1, fresh_contexts: false, subagent_contexts },
      context: "current-session",
      why: "the host evidences neither subagents nor threads",
    };
  }
  const [concurrency, why] = concurrencyCap(facts, profile);
  return {
    topology: { type: "controller-workers", concurrency, fresh_contexts: true, subagent_contexts },
    context: subagent_contexts ? "subagent" : "thread",
    why,
  };
}
