import { agent, fixture } from "./rosters.ts";

/** The four types of the requirement. */
export const { spawnGate } = JSON.parse(fixture("spawn-gate.json"));

function member(name: string, delegation: object, more: object = {}) {
  return agent({
    role: `You are ROLE-OF-${name}.`,
    delegation: { escalation: "owner", ...delegation },
    ...more,
  });
}

/** `lead` delegates to `dev` and `dev-ops`, and `dev` to `qa`. `dev` and `qa` are also types. */
export const team = {
  lead: member("lead", { build: "dev", fix: "@dev", deploy: "dev-ops" }),
  dev: member("dev", { review: "qa" }),
  qa: member("qa", {}, { spawn: { requiredPatterns: ["branch [a-z]+"] } }),
  "dev-ops": member("dev-ops", {}),
};

/** Satisfies every pattern above. */
export const fullPrompt = "Issue #1, PR #2, branch main, plan-a";
