// The controller cannot act as another user, so whatever runs as an agent goes through that agent's runner.
import { setMaxListeners } from "node:events";
import { hostname } from "node:os";
import { resolve } from "node:path";
import { hashOf } from "../../files/manifest.ts";
import { commandOf } from "../../harness/launch/program.ts";
import type { OwnCommand } from "../../harness/parts/grants.ts";
import { RosterError, refuse } from "../../roster/finding.ts";
import { agentNamed } from "../../roster/lookup.ts";
import type { Settings } from "../../roster/schema/settings.ts";
import { quote } from "../../roster/text.ts";
import type { Roster } from "../../roster/types.ts";
import { operatorSocket, sessionsFolder } from "../protocol/places.ts";
import { lifeNamed } from "../sessions/names.ts";
import { Sessions } from "../sessions/sessions.ts";
import type { Executed, Execution, Instruction, Profile, RunnerCommands } from "./commands.ts";
import { Link, type Reply } from "./link.ts";
import { runner } from "./runner.ts";

export type { Executed, Execution } from "./commands.ts";

export interface RunnerOptions {
  /** How a session runs `roster`. Without it, none can start. */
  own?: OwnCommand;
  /** Each runner is a process that connects. Otherwise they all live in the controller's. */
  remote?: boolean;
  /** The only agents whose runners will ever connect, where that is known. */
  expected?: readonly string[] | undefined;
  /** This machine's name, where other hosts' controllers use the store too. */
  host?: string | undefined;
}

interface Project {
  root: string;
  roster: Roster;
  settings: Settings;
}

/** Two people's controllers on one machine must not take each other's sessions for their own. */
export function hostLabel(stateFolder: string, { remote }: RunnerOptions = {}): string {
  return remote ? hostname() : `${hostname()}-${hashOf(stateFolder).slice(-4)}`;
}

export class Runners {
  readonly isRemote: boolean;
  /** Undefined when the store is this controller's alone. */
  readonly host: string | undefined;
  private readonly own: OwnCommand | undefined;
  private readonly expected: RunnerOptions["expected"];
  private readonly stateFolder: string;
  private readonly project: () => Project;
  private readonly sessions: Sessions;
  private readonly links = new Map<string, Link>();
  private readonly listeners = new Set<(agent: string) => void>();
  private readonly closing = new AbortController();

  constructor(
    stateFolder: string,
    project: () => Project,
    { own, remote = false, host, expected }: RunnerOptions = {},
  ) {
    [this.stateFolder, this.project, this.own, this.isRemote, this.host] = [
      stateFolder,
      project,
      own,
      remote,
      host,
    ];
    this.expected = expected;
    this.sessions = new Sessions(sessionsFolder(stateFolder));
    setMaxListeners(0, this.closing.signal);
  }

  /** Whether this controller can run things as the agent now. */
  has(agent: string): boolean {
    const { agents } = this.project().roster;
    if (!Object.hasOwn(agents, agent)) return false;
    if (this.isRemote) return this.links.has(agent);
    const home = agents[agent]?.host;
    return this.host === undefined || home === undefined || [this.host, hostname()].includes(home);
  }

  /** Its runner has been removed, and the service manager has ended all that it ran. */
  isGone(agent: string): boolean {
    return this.expected !== undefined && !this.expected.includes(agent);
  }

  /** Also for an agent that has left the roster, whose sessions are still to be stopped. */
  of(agent: string): RunnerCommands | undefined {
    if (this.isRemote) return this.links.get(agent)?.commands;
    const { sessions, closing } = this;
    return runner({ agent, sessions, socket: operatorSocket(this.stateFolder), signal: closing.signal });
  }

  profileOf(name: string): Profile {
    const { root, roster, settings } = this.project();
    const agent = agentNamed(roster, name);
    const { sessionProvider, sessionScript } = settings;
    return {
      workingDirectory: agent.context.workingDirectory,
      secrets: agent.secrets ?? {},
      harness: agent.harness,
      program: commandOf(agent, root)[0],
      provider: sessionScript === undefined ? sessionProvider : { exec: resolve(root, sessionScript) },
      own: this.own ?? { command: "false", args: [] },
    };
  }

  /** Runs a command to its end in the agent's working directory, with its secrets. */
  async execute(agent: string, execution: Execution): Promise<Executed> {
    try {
      const commands = this.of(agent) ?? refuse("runner", `the runner of ${quote(agent)} is not connected`);
      return await commands.execute({ ...execution, profile: this.profileOf(agent) });
    } catch (error) {
      if (error instanceof RosterError) return { exitCode: null, timedOut: false, output: error.message };
      throw error;
    }
  }

  /** Hints that a runner has come or gone, or one of its sessions has ended. Returns the function that unsubscribes. */
  onChange(listener: (agent: string) => void): () => void {
    this.listeners.add(listener);
    const unsubscribe = this.sessions.onEnd((name) => listener(lifeNamed(name)?.agent ?? ""));
    return () => {
      this.listeners.delete(listener);
      unsubscribe();
    };
  }

  hint(agent: string): void {
    for (const listener of this.listeners) listener(agent);
  }

  /** Takes a runner that has connected. Returns what to call when it has gone. */
  connect(agent: string, send: (instruction: Instruction) => void): () => void {
    if (!this.isRemote) refuse("runner", "this controller runs its agents itself");
    if (this.links.has(agent)) refuse("runner", `${quote(agent)} has a runner already`);
    const link = new Link(agent, send);
    this.links.set(agent, link);
    this.hint(agent);
    return () => {
      this.links.delete(agent);
      link.close();
      this.hint(agent);
    };
  }

  receive(agent: string, reply: Reply): void {
    this.links.get(agent)?.receive(reply);
  }

  /** Ends the commands that this process is running. */
  endCommands(): void {
    this.closing.abort();
  }

  /** Gives up on every answer that is awaited. */
  close(): void {
    for (const link of this.links.values()) link.close();
  }
}
