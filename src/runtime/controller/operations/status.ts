import * as z from "zod";
import { pause } from "../../../files/pause.ts";
import { quote, sortedEntries } from "../../../roster/text.ts";
import { standings } from "../../patrol/standing.ts";
import { type AgentStatus, type Overview, overview } from "../../patrol/status.ts";
import type { StoreState } from "../../store/state.ts";
import { type Call, operation } from "../operation.ts";
import type { Team } from "../team.ts";

export interface Status extends Overview {
  controller: { pid: number; project: string; host: string | null };
  /** While it is not reachable, nothing else is known. */
  store: StoreState;
}

const followed = ["task.*", "convoy.*", "mail.*", "session.*", "runner.*", "config.*"];
const patienceMs = 5000;
const redrawMs = 250;
const retryMs = 2000;
/** No event tells of a host that has died, or of a wait that is over. */
const staleMs = 15_000;

function elsewhere({ runners, config }: Team, agent: string): string | undefined {
  if (runners.has(agent)) return undefined;
  const host = config.roster.agents[agent]?.host;
  const isOthers = !runners.isRemote && host !== undefined;
  return isOthers ? `no controller on ${quote(host)} has run it` : "its runner is not connected";
}

function inTime<T>(answer: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error("the store does not answer")), patienceMs);
    answer.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

async function presentHosts({ store, runners }: Team): Promise<string[]> {
  if (runners.host === undefined) return [];
  const recorded = await store.read(({ records }) => records.all(standings));
  const hosts = new Set([...recorded.values()].flatMap(({ host }) => host ?? []));
  return store.database.connected([...hosts].filter((host) => host !== runners.host));
}

/** With the point of the log that it reflects. */
async function statusOf({ team, actor }: Call<Status>): Promise<{ status: Status; seq?: number }> {
  const { roster, root } = team.config;
  const host = team.runners.host ?? null;
  const controller = { pid: process.pid, project: root, host };
  const viewpoint = {
    roster,
    actor,
    host,
    now: team.store.clock().toISOString(),
    elsewhere: (agent: string) => elsewhere(team, agent),
  };
  const store = team.store.state;
  try {
    if (!store.reachable) throw new Error(store.reason);
    const present = await inTime(presentHosts(team));
    const { seq, ...seen } = await inTime(
      team.store.read(async (view) => ({
        seq: await view.events.latestSeq(),
        ...(await overview(view, { ...viewpoint, present })),
      })),
    );
    return { seq, status: { controller, store, ...seen } };
  } catch (error) {
    const reason = String(Object(error).message);
    const agents = sortedEntries(roster.agents).map(
      ([name]): AgentStatus => ({
        name,
        state: "unknown",
        reason: null,
        sessions: [],
        tasks: [],
        ready: 0,
        unread: 0,
      }),
    );
    const nothing = { blocked: { count: 0, tasks: [] }, unassigned: 0, waiting: [] };
    return { status: { controller, store: { ...store, reachable: false, reason }, agents, ...nothing } };
  }
}

/** Resolves on an event that may change the status, when the store goes out of reach, and after a while. */
async function nextChange({ store }: Team, after: number, signal: AbortSignal): Promise<void> {
  const over = new AbortController();
  const end = (): void => over.abort();
  const unsubscribe = store.database.onCommit(() => store.state.reachable || end());
  const stale = setTimeout(end, staleMs);
  signal.addEventListener("abort", end);
  try {
    if (store.state.reachable)
      for await (const _ of store.events({ types: followed, after }, over.signal)) return;
  } catch {
    // The next look at the store says what is wrong with it.
  } finally {
    clearTimeout(stale);
    signal.removeEventListener("abort", end);
    unsubscribe();
  }
}

async function watch(call: Call<Status>): Promise<Status> {
  const { team, emit, signal } = call;
  let shown = "";
  for (;;) {
    const began = performance.now();
    const { status, seq } = await statusOf(call);
    // However large the store, a watcher takes a tenth of the controller's time at most.
    const rest = seq === undefined ? retryMs : Math.max(redrawMs, 10 * (performance.now() - began));
    if (JSON.stringify(status) !== shown) await emit(status);
    shown = JSON.stringify(status);
    if (!(await pause(rest, signal))) return status;
    if (seq !== undefined) await nextChange(team, seq, signal);
  }
}

export const statusOperations = {
  status: operation({
    input: z.strictObject({ watch: z.boolean().optional() }),
    run: async (call: Call<Status>, args) => (args.watch ? watch(call) : (await statusOf(call)).status),
  }),
};
