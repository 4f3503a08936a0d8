// What operations and services work with.
import type { Registry } from "../../extensions/registry.ts";
import type { Workflows } from "../../formulas/types.ts";
import type { Settings } from "../../roster/schema/settings.ts";
import type { Roster } from "../../roster/types.ts";
import type { Runners } from "../runner/runners.ts";
import type { AuditQueue } from "../store/audit.ts";
import type { Store, WriteOptions } from "../store/store.ts";
import type { Actor, Work } from "../work/context.ts";
import type { Supervisor } from "./services/supervisor/supervisor.ts";

export interface TeamConfig {
  /** The project's folder. */
  root: string;
  roster: Roster;
  settings: Settings;
  registry: Registry;
  workflows?: Workflows;
}

export interface Team {
  /** The one in force. A reload replaces it whole, and records `config.reloaded`. */
  readonly config: TeamConfig;
  readonly stateFolder: string;
  readonly store: Store;
  readonly audit: AuditQueue;
  readonly runners: Runners;
  readonly supervisor: Supervisor;
  /** One transaction of the store, as somebody. */
  work<T>(actor: Actor, act: (work: Work) => Promise<T>, options?: WriteOptions): Promise<T>;
  /** Throws, and keeps the old config, when the new one has an error. */
  reload(actor: Actor): Promise<void>;
  /** Begins to stop the controller, and every session unless those are left for the next one to adopt. */
  stop(how?: { keepSessions: boolean }): void;
  /** For whoever reads the controller's output. */
  log(text: string): void;
}

export function workflowsOf({ config }: Team): Workflows {
  return config.workflows ?? { formulas: new Map(), orders: new Map() };
}

/** Runs beside the requests until `signal` aborts. One that throws is logged and started again. */
export type Service = (team: Team, signal: AbortSignal) => Promise<void>;
