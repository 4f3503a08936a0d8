import { chmodSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { onTestFinished, vi } from "vitest";
import { loadProject } from "../../src/config/load.ts";
import { soundWorkflows } from "../../src/config/workflows.ts";
import { startController } from "../../src/runtime/controller/controller.ts";
import type { TeamApi } from "../../src/runtime/controller/operations/index.ts";
import { Client } from "../../src/runtime/protocol/client.ts";
import { operatorSocket } from "../../src/runtime/protocol/places.ts";
import { project, temporaryFolder } from "./cli.ts";
import { workflowAgents } from "./formulas.ts";
import { jsonProject } from "./rosters.ts";

export const patiently = { timeout: 20_000, interval: 10 };

/** A project on disk. `formulas/x` and `orders/x` are written as TOML, and `x.sh` as a script. */
export function workflowProject(files: Record<string, unknown>, settings: object = {}) {
  const made = project(jsonProject(workflowAgents, settings));
  for (const [name, value] of Object.entries(made.env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const define = (more: Record<string, unknown>) => {
    for (const [path, value] of Object.entries(more)) {
      if (path.endsWith(".sh")) {
        made.write({ [path]: `#!/bin/sh\ncd "$(dirname "$0")"\n${value}\n` });
        chmodSync(join(made.root, path), 0o755);
      } else
        made.write({ [`${path}.toml`]: stringify(path.startsWith("orders/") ? { order: value } : value) });
    }
  };
  define(files);
  const load = async () => {
    const loaded = await loadProject({ directory: made.root, trust: true });
    return { ...loaded, root: made.root, workflows: await soundWorkflows(loaded) };
  };
  const ownFolder = temporaryFolder();
  let skew = 0;

  /** Starts a controller in this process. By default, on the state that the last one left. */
  async function start(stateFolder = ownFolder) {
    const logged: string[] = [];
    const clock = () => new Date(Date.now() + skew);
    const { team, stopped } = await startController({
      stateFolder,
      load,
      clock,
      log: (text) => logged.push(text),
    });
    const stop = () => {
      team.stop();
      return stopped;
    };
    onTestFinished(stop);
    const as = (name?: string) => Client.open<TeamApi>(operatorSocket(stateFolder), { as: name });
    const [operator, lead, dev, qa] = await Promise.all([undefined, "lead", "dev", "qa"].map(as));
    const agents = { lead, dev, qa };
    return {
      team,
      logged,
      stop,
      operator,
      ...agents,
      ready: async () =>
        (await operator.call("task.list", { ready: true })).map(
          (it) => `${it.assignee} ${it.metadata.step ?? it.title}`,
        ),
      show: (id: string) => operator.call("task.show", { id }),
      history: (name: string) => operator.call("order.history", { name }),
      inbox: (name: string) =>
        team.store.read(({ tasks }) => tasks.list({ type: "message", assignee: name })),
      /** Claims and closes the agent's next task. */
      async finish(name: keyof typeof agents, closing: object = {}) {
        const task = await agents[name].call("task.claim", {});
        await agents[name].call("task.close", { id: task.id, ...closing });
        return task;
      },
    };
  }

  return {
    ...made,
    define,
    start,
    stateFolder: ownFolder,
    /** Moves the clock. A controller notices at its next reload. */
    travel(to: number | string) {
      skew = typeof to === "number" ? skew + to : Date.parse(to) - Date.now();
    },
    lines: (path: string) =>
      existsSync(join(made.root, path))
        ? readFileSync(join(made.root, path), "utf8").trimEnd().split("\n")
        : [],
  };
}
