import { join } from "node:path";
import { onTestFinished } from "vitest";
import { Registry } from "../../src/extensions/registry.ts";
import { startController } from "../../src/runtime/controller/controller.ts";
import type { TeamApi } from "../../src/runtime/controller/operations/index.ts";
import { Client } from "../../src/runtime/protocol/client.ts";
import { operatorSocket } from "../../src/runtime/protocol/places.ts";
import { temporaryFolder } from "./cli.ts";
import { resolveTeam } from "./resolve.ts";
import { agent } from "./rosters.ts";

/** `lead` asks `dev` and `qa`, `dev` asks `qa`, and both escalate through `lead` to the person `owner`. */
export const trio = {
  lead: agent({ delegation: { build: "dev", review: "qa", escalation: "owner" } }),
  dev: agent({ delegation: { review: "qa", escalation: "lead" } }),
  qa: agent({ delegation: { escalation: "lead" } }),
};

/** A controller in this process, with a socket for each agent and a clock that the test can move on. */
export async function runningTeam({
  agents = trio as object,
  settings = {},
  stateFolder = temporaryFolder(),
  ...options
} = {}) {
  const { roster, problems } = resolveTeam(agents, settings);
  if (roster === undefined) throw new Error(JSON.stringify(problems));
  const config = { root: stateFolder, roster, settings: { ui: {}, ...settings }, registry: new Registry() };
  const socketOf = (member: string) => join(stateFolder, `${member}.sock`);
  const logged: string[] = [];
  let skew = 0;
  const { team, stopped } = await startController({
    stateFolder,
    load: async () => config,
    doors: Object.keys(agents).map((member) => ({ member, operator: false, path: socketOf(member) })),
    log: (text) => logged.push(text),
    clock: () => new Date(Date.now() + skew),
    ...options,
  });
  onTestFinished(async () => {
    team.stop();
    await stopped;
  });
  const operator = await Client.open<TeamApi>(operatorSocket(stateFolder));
  return {
    team,
    stopped,
    logged,
    operator,
    socketOf,
    /** A client on the agent's own socket. */
    as: (member: string, session?: string) => Client.open<TeamApi>(socketOf(member), { session }),
    advance(ms: number) {
      skew += ms;
    },
    async events(query = {}, client = operator) {
      const all = [];
      await client.call("events", query, (page) => all.push(...page));
      return all;
    },
  };
}
