import { readFileSync } from "node:fs";
import { join } from "node:path";
import { decide, type RouteRequest } from "../../src/routing/router.ts";
import type { Host } from "../../src/routing/schema/host.ts";
import type { Profile } from "../../src/routing/schema/profile.ts";
import { repository } from "./tiers.ts";

const fixture = (name: string) =>
  JSON.parse(readFileSync(join(repository, `test/fixtures/routing/${name}.json`), "utf8"));

export const host: Host = fixture("host");
export const tiered: Profile = fixture("profile");
export const single: Profile = {
  ...tiered,
  model_mode: "single",
  tiers: undefined,
  single_model: { model: "birch" },
};
export const now = new Date(host.observed_at);
export const evidence = { kind: "adapter-probe", locator: "a fixture" } as const;
export const available = { state: "available", evidence } as const;
export const unavailable = { state: "unavailable", evidence } as const;

export const minutesAgo = (minutes: number) => new Date(now.getTime() - minutes * 60_000).toISOString();

export function hostWith(capabilities: object, more: object = {}) {
  return { ...host, capabilities: { ...host.capabilities, ...capabilities }, ...more };
}

export function using(model: string, more: object = {}) {
  const { host_id, adapter_id, workspace, observed_at } = host;
  return { host_id, adapter_id, workspace, observed_at, model, evidence, ...more };
}

/** The result for the fixtures, with some of them replaced. */
export function routed(request: Partial<RouteRequest> = {}) {
  return decide({ host, profile: tiered, now, ...request }).result;
}
