// Puts the store, the sockets and the services together, and takes them apart again.

import { setMaxListeners } from "node:events";
import { mkdirSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { withLock } from "../../files/lock.ts";
import { pause } from "../../files/pause.ts";
import { attempt } from "../../files/system-error.ts";
import { type Finding, located, refuse, warning } from "../../roster/finding.ts";
import { quote } from "../../roster/text.ts";
import { operatorSocket } from "../protocol/places.ts";
import { isServed } from "../protocol/served.ts";
import { traceOf } from "../runner/causes.ts";
import { hostLabel, type RunnerOptions, Runners } from "../runner/runners.ts";
import { AuditQueue } from "../store/audit.ts";
import { openDatabase, unusedStoreWarnings } from "../store/open.ts";
import { describeState } from "../store/state.ts";
import { type Clock, Store } from "../store/store.ts";
import { type Actor, controllerActor } from "../work/context.ts";
import { guarded } from "./guards.ts";
import { type Door, type Listener, listen } from "./listener.ts";
import { afterClose, services } from "./services/index.ts";
import { Supervisor } from "./services/supervisor/supervisor.ts";
import type { Service, Team, TeamConfig } from "./team.ts";

export interface ControllerOptions {
  stateFolder: string;
  /** Reads the project, at the start and for each reload. */
  load(): Promise<TeamConfig>;
  /** Sockets beside the operator's own, which is in the state folder. */
  doors?: readonly Door[];
  log(text: string): void;
  clock?: Clock;
  runners?: RunnerOptions;
}

export interface Controller {
  team: Team;
  /** What whoever started it should know of the store. */
  warnings: Finding[];
  /** Resolves once `team.stop()` has been carried out. */
  stopped: Promise<void>;
}

const restartAfterMs = 2000;

async function keepRunning(service: Service, team: Team, signal: AbortSignal): Promise<void> {
  let reported = "";
  do {
    try {
      return await service(team, signal);
    } catch (error) {
      // A full disk would otherwise fill the log too.
      if (traceOf(error) !== reported) team.log(`${service.name}: ${traceOf(error)}`);
      reported = traceOf(error);
    }
  } while (await pause(restartAfterMs, signal));
}

/** For what the controller says of itself, which is not worth failing for. */
async function announce(team: Team, actor: Actor, type: string, message?: string): Promise<void> {
  await team
    .work(actor, async ({ record }) => record({ type, actor: actor.name, message }))
    .catch((error) => team.log(traceOf(error)));
}

function hostOf({ stateFolder, runners }: ControllerOptions, { settings }: TeamConfig): string | undefined {
  return runners?.host ?? (settings.store?.postgres && hostLabel(stateFolder, runners));
}

function assemble(options: ControllerOptions, first: TeamConfig, store: Store, stop: Team["stop"]): Team {
  let config = first;
  const team: Team = {
    get config(): TeamConfig {
      return config;
    },
    stateFolder: options.stateFolder,
    store,
    audit: new AuditQueue(store, controllerActor.name),
    runners: new Runners(options.stateFolder, () => config, {
      ...options.runners,
      host: hostOf(options, first),
    }),
    supervisor: new Supervisor(() => team),
    work: (actor, act, how) =>
      guarded(config.registry, actor, act, (attempt) =>
        store.write((change) => attempt({ ...change, roster: config.roster, actor, afterClose }), how),
      ),
    async reload(actor: Actor): Promise<void> {
      try {
        const next = await options.load();
        if (!isDeepStrictEqual(next.settings.store?.postgres, first.settings.store?.postgres))
          refuse("store", "a change of `store` needs a restart; run `roster down`, then `roster up`");
        config = next;
      } catch (error) {
        await announce(team, actor, "config.rejected");
        refuse("load", `the old roster stays in force, as the new one did not load:\n${traceOf(error)}`);
      }
      await announce(team, actor, "config.reloaded");
    },
    stop,
    log: options.log,
  };
  return team;
}

async function runUntilStopped(
  team: Team,
  listeners: readonly Listener[],
  signal: AbortSignal,
): Promise<void> {
  const running = services.map((service) => keepRunning(service, team, signal));
  if (!signal.aborted) await new Promise((resolve) => signal.addEventListener("abort", resolve));
  team.runners.endCommands();
  const closing = team.supervisor.close(signal.reason.keepSessions ? undefined : "the team was stopped");
  await Promise.all([closing, ...running]);
  await team.audit.flush();
  await announce(team, controllerActor, "controller.stopped");
  await team.store.close();
  // Last, so that whoever waits for the socket to go finds the store free.
  await Promise.all(listeners.map((listener) => listener.close()));
}

async function start(options: ControllerOptions, config: TeamConfig): Promise<Controller> {
  const { stateFolder, doors = [], clock } = options;
  const path = operatorSocket(stateFolder);
  if (await isServed(path)) refuse("controller", `a controller is already running for ${quote(stateFolder)}`);

  const database = await openDatabase(stateFolder, config.settings, {
    host: hostOf(options, config),
    onState: (state) => options.log(`the store is ${describeState(state)}`),
  });
  const store = await Store.open(database, clock);
  const warnings = await unusedStoreWarnings(stateFolder, store.state);
  if (!store.state.reachable)
    warnings.push(located(warning("store", null, ["store"], `the store is ${describeState(store.state)}`)));
  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  const team = assemble(options, config, store, (how) => stopping.abort(how));
  await announce(team, controllerActor, "controller.started");
  const listeners: Listener[] = [];
  try {
    for (const door of [...doors, { path, operator: true }]) listeners.push(await listen(door, team));
  } catch (error) {
    await Promise.all([store.close(), ...listeners.map((listener) => listener.close())]);
    throw error;
  }
  return { team, warnings, stopped: runUntilStopped(team, listeners, stopping.signal) };
}

/** Resolves once requests are served. The live socket is what keeps a second controller out; the lock guards its making. */
export async function startController(options: ControllerOptions): Promise<Controller> {
  const { stateFolder } = options;
  const config = await options.load();
  attempt("create", stateFolder, () => mkdirSync(stateFolder, { recursive: true, mode: 0o700 }));
  return withLock(stateFolder, "starting.lock", () => start(options, config));
}
