// The list of harnesses. An adapter is loaded only when a roster uses it.

import type { Wanted } from "../files/plan.ts";
import type { Problem } from "../roster/finding.ts";
import type { HarnessId } from "../roster/harness-ids.ts";
import { agentNamed } from "../roster/lookup.ts";
import type { Agent, Roster } from "../roster/types.ts";
import type { AccountPlace, Adapter, HostPlace, Wiring } from "./adapter.ts";
import { lossIf, reportLosses } from "./losses.ts";
import { withGrantServers } from "./parts/grants.ts";
import { type Hooks, hookWarnings } from "./parts/hooks.ts";
import { providerOf, servedBy } from "./parts/model.ts";

const adapters: Record<HarnessId, () => Promise<{ adapter: Adapter }>> = {
  "claude-code": () => import("./adapters/claude-code.ts"),
  codex: () => import("./adapters/codex.ts"),
  opencode: () => import("./adapters/opencode.ts"),
  pi: () => import("./adapters/pi.ts"),
  cursor: () => import("./adapters/cursor.ts"),
  antigravity: () => import("./adapters/antigravity.ts"),
  dsh: () => import("./adapters/dsh.ts"),
  zcode: () => import("./adapters/zcode.ts"),
  "grok-build": () => import("./adapters/grok-build.ts"),
  hermes: () => import("./adapters/hermes.ts"),
  generic: () => import("./adapters/generic.ts"),
};

export async function loadAdapter(id: HarnessId): Promise<Adapter> {
  return (await adapters[id]()).adapter;
}

export interface HarnessFiles {
  wanted: Wanted[];
  /** What the harnesses cannot express. */
  warnings: Problem[];
}

async function gather(
  ids: readonly (HarnessId | undefined)[],
  wire: (adapter: Adapter) => Wiring | undefined,
): Promise<HarnessFiles> {
  const used = await Promise.all([...new Set(ids)].filter((id) => id !== undefined).map(loadAdapter));
  const wirings = used.map((adapter) => ({ adapter, wanted: [], losses: [], ...wire(adapter) }));
  return {
    wanted: wirings.flatMap(({ wanted }) => wanted),
    warnings: wirings.flatMap(({ adapter, losses }) => reportLosses(adapter, losses)),
  };
}

/** The roster as the adapters take it, for a session of this agent or of the whole team. */
function inSession(roster: Roster, agent: Partial<Agent> = {}): Roster {
  return withGrantServers(servedBy(roster, providerOf(agent, roster)));
}

/** For each of `harnesses`, relative to the project. */
export async function projectFiles(roster: Roster, hooks?: Hooks): Promise<HarnessFiles> {
  const { harnesses = [], agents } = roster;
  const { wanted, warnings } = await gather(harnesses, (adapter) => {
    const { wanted, losses } = adapter.project(inSession(roster), hooks);
    const reason = "applies only under `roster launch`, since a subagent uses the provider of its session";
    const unrouted = Object.entries(roster.agents).flatMap(([name, agent]) =>
      lossIf(providerOf(agent, roster) !== providerOf(roster), name, "provider", reason),
    );
    return { wanted, losses: [...losses, ...unrouted] };
  });
  const inUse = new Set([...harnesses, ...Object.values(agents).flatMap(({ harness }) => harness ?? [])]);
  return { wanted, warnings: [...warnings, ...[...inUse].flatMap((id) => hookWarnings(id, hooks))] };
}

/** For the agent's own `harness`, relative to its home. */
export function accountFiles(roster: Roster, name: string, place: AccountPlace): Promise<HarnessFiles> {
  return gather([agentNamed(roster, name).harness], (adapter) =>
    adapter.account(inSession(roster, agentNamed(roster, name)), name, place),
  );
}

/** For every harness that an agent runs, relative to `/etc`. */
export function managedFiles(roster: Roster, place: HostPlace): Promise<HarnessFiles> {
  const ids = Object.values(roster.agents).map(({ harness }) => harness);
  return gather(ids, (adapter) => adapter.managed?.(roster, place));
}
