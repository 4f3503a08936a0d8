// What a controller may ask of a runner. A runner reads no roster: each command brings what it needs of it.
import type { OwnCommand } from "../../harness/parts/grants.ts";
import type { HarnessId } from "../../roster/harness-ids.ts";
import type { SecretReference } from "../../roster/schema/secret.ts";
import type { Life } from "../sessions/names.ts";
import type { ProviderChoice } from "../sessions/sessions.ts";

export interface Execution {
  /** The program and its arguments. */
  command: readonly string[];
  /** Added to the agent's environment. */
  env: Record<string, string>;
  timeoutMs: number;
}

export interface Executed {
  /** Null when it was killed, or could not start. */
  exitCode: number | null;
  timedOut: boolean;
  /** The end of what it printed. */
  output: string;
}

export interface Profile {
  workingDirectory: string;
  secrets: Record<string, SecretReference>;
  harness: HarnessId | undefined;
  /** The program of the agent's own `command`. */
  program: string | undefined;
  provider: ProviderChoice;
  /** The controller's `roster`, on the controller's project. */
  own: OwnCommand;
}

export type Which = Pick<Life, "slot" | "life">;

export interface Sighting extends Which {
  running: boolean;
  exitCode: number | null;
}

export const activities = ["starting", "idle", "busy", "asking", "limited"] as const;
export type Activity = (typeof activities)[number];

export interface Look {
  activity: Activity;
  /** The last lines of its screen. */
  screen: string;
  /** The key of its conversation, if the harness chooses that itself and has said it. */
  conversation: string | null;
}

export interface Conversation {
  key: string;
  /** The harness has it, so it can be resumed. */
  begun: boolean;
}

/** How a session was started, which a reload does not change. */
export interface Manner {
  harness: HarnessId;
  headless: boolean;
}

export interface Prepared {
  headless: boolean;
  /** The harness lets us choose the key of a conversation. */
  takesKey: boolean;
  resumes: boolean;
}

export interface RunnerCommands {
  /** Refuses with whatever would keep a session from starting. */
  prepare(args: { profile: Profile }): Promise<Prepared>;
  start(args: Which & Manner & { profile: Profile; conversation: Conversation }): Promise<null>;
  stop(args: Which): Promise<null>;
  list(args: object): Promise<Sighting[]>;
  /** The screen shows no value of `secrets`. */
  look(args: Which & Manner & { secrets?: Profile["secrets"] | undefined }): Promise<Look>;
  peek(args: Which): Promise<string>;
  nudge(args: Which & Manner & { line: string; conversation: Conversation }): Promise<null>;
  execute(args: Execution & { profile: Profile }): Promise<Executed>;
}

export type CommandName = keyof RunnerCommands;

/** What goes down a runner's stream. */
export interface Instruction {
  id: number;
  name: CommandName;
  args: unknown;
}

/** A key goes into a command line, and may have come from a screen. */
export const keySyntax = /^[A-Za-z0-9][\w-]{0,99}$/;

/** All that is ever typed unasked. The content is in the store, where it can be neither lost nor doubled. */
export const nudgeText = "You have work waiting. Check your roster inbox and tasks.";
