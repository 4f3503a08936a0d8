// The skeleton that every harness fills in. All of it is pure: an adapter reads no file, variable or clock.

import type { AnswerEntry } from "../files/entries/entry.ts";
import type { Output, Wanted } from "../files/plan.ts";
import type { InstalledGate } from "../gate/hooks.ts";
import type { HarnessId } from "../roster/harness-ids.ts";
import type { Roster } from "../roster/types.ts";
import type { Hooks } from "./parts/hooks.ts";
import type { Session, SessionSupport } from "./session/session.ts";

export type Feature =
  "role" | "agents" | "mcp" | "secrets" | "model" | "effort" | "tools" | "readOnly" | "delegation" | "resume";

/** `partly` and `prose` go with a loss wherever an agent is affected. */
export type Support = "enforced" | "partly" | "prose" | "unsupported";

/** Something that the roster asks of an agent and the harness cannot express. */
export interface Loss {
  agent: string;
  /** The agent's key that asks for it. */
  key: string;
  /** The same words for every agent that it affects, so that they are reported together. */
  reason: string;
}

export interface Wiring {
  wanted: Wanted[];
  losses: Loss[];
}

/** Absolute paths. */
export interface AccountPlace {
  home: string;
  workingDirectory: string;
}

export interface HostPlace {
  /** The host's spawn gate, which lets every account but an agent's pass. */
  gate: InstalledGate | undefined;
  hooks?: Hooks | undefined;
}

export interface LaunchRequest {
  /** The events that the config's handlers and detectors need. */
  hooks?: Hooks | undefined;
  /** The absolute path of the private folder in which the launch's files are written. */
  runFolder: string;
  /** The user's own arguments, which may begin with a subcommand. */
  args: readonly string[];
  /** Continue the latest conversation. */
  resume: boolean;
  /** Whether this is the agent's own account, whose home has the files of `account`. */
  inAccount: boolean;
  session: Session;
  /** Tools of the agent's own server that must run with nobody there to approve them. */
  unattended?: readonly string[] | undefined;
  /** What the harness will inherit, for the variables that an adapter adds to. */
  env: Readonly<Record<string, string | undefined>>;
}

export interface Launch {
  /** Every local user can read these, so they hold no prompt and no secret. */
  args: string[];
  /** Holds no secret: those are added when the harness starts. */
  env: Record<string, string>;
  /** Relative to the run folder. */
  files: Output[];
  /** Variables that the harness pastes into JSON unescaped, and so cannot take with every value. */
  pasted?: string[];
  /** For first-run screens that depend on a secret, given the harness's whole environment. Only in an account. */
  answers?(env: LaunchRequest["env"]): AnswerEntry[];
  losses: Loss[];
}

/** What the runtime must know to run a harness with nobody at the keyboard. Arguments are the harness's own. */
export interface Unattended {
  /** For one turn without a terminal, whose prompt comes on stdin. */
  headless?: readonly string[];
  /** For a new conversation with a key of our choosing. */
  begin?(key: string): string[];
  /** Without `begin`: finds, in what a headless turn prints, the key that the harness chose. */
  keyIn?: RegExp;
  resume?(key: string): string[];
  /** What the last lines of its terminal show when it takes input, is at work, or waits for an answer. */
  screen?: { ready: RegExp; busy: RegExp; asking: RegExp };
  /** What the last lines show when its provider makes it wait. */
  rateLimit?: RegExp;
}

export interface Adapter {
  id: HarnessId;
  title: string;
  /** The name of its program. The generic harness has none. */
  command: string | null;
  support: Record<Feature, Support>;
  /** Absent when no way is known to set a provider or a setting for one run. */
  session?: SessionSupport;
  unattended?: Unattended;
  /** The files of a project that the whole team works in, relative to its root. */
  project(roster: Roster, hooks?: Hooks): Wiring;
  /** The files of one agent's own account, relative to its home. */
  account(roster: Roster, name: string, place: AccountPlace): Wiring;
  /** Host-wide files that no agent can switch off, relative to `/etc`. modules/host/harnesses.json lists them. */
  managed?(roster: Roster, place: HostPlace): Wiring;
  launch(roster: Roster, name: string, request: LaunchRequest): Launch;
}
