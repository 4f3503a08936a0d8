// Whatever runs as one agent: its sessions, and commands. It does as it is told, and decides nothing.

import { mkdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { readSecrets } from "../../files/secrets.ts";
import { shellWord } from "../../files/shell.ts";
import { attempt, unlessMissing } from "../../files/system-error.ts";
import { writeAtomically } from "../../files/write.ts";
import type { Unattended } from "../../harness/adapter.ts";
import { loadAdapter } from "../../harness/index.ts";
import { findProgram } from "../../harness/launch/program.ts";
import { refuse } from "../../roster/finding.ts";
import type { HarnessId } from "../../roster/harness-ids.ts";
import { hidden } from "../../roster/secret-text.ts";
import { lifeNamed, providerName, sessionId } from "../sessions/names.ts";
import type { Sessions } from "../sessions/sessions.ts";
import { causeOf } from "./causes.ts";
import type { Prepared, Profile, RunnerCommands, Which } from "./commands.ts";
import { execute } from "./execute.ts";
import { nudgeLine, readScreen, sessionCommand } from "./harness-run.ts";

export interface RunnerPlace {
  agent: string;
  /** The socket on which this agent reaches the controller. */
  socket: string;
  sessions: Sessions;
  /** Ends the commands that are under way. Sessions stay. */
  signal: AbortSignal;
}

/** What the controller may have inherited from the terminal or the session that started it. */
const notPassedOn =
  /^(ROSTER_(SESSION|SESSION_MARK|LAUNCH|PROMPT_FILE)|TMUX|TMUX_PANE|LISTEN_(FDS|PID|FDNAMES)|NOTIFY_SOCKET|CLAUDECODE)$/;

async function factsOf(harness: HarnessId): Promise<Unattended> {
  return (await loadAdapter(harness)).unattended ?? {};
}

function workingFolder({ workingDirectory }: Profile): string {
  const folder = resolve(homedir(), workingDirectory.replace(/^~(\/+|$)/, ""));
  attempt("create", folder, () => mkdirSync(folder, { recursive: true }));
  return folder;
}

/** Makes a `roster` that is the controller's, and returns its folder. Running sessions get it too. */
function ownRoster({ sessions }: RunnerPlace, { own }: Profile): string {
  const path = join(sessions.folder, "bin", "roster");
  const script = `#!/bin/sh\nexec ${[own.command, ...own.args].map(shellWord).join(" ")} "$@"\n`;
  attempt("write", path, () => {
    mkdirSync(sessions.folder, { recursive: true, mode: 0o700 });
    if (unlessMissing(() => readFileSync(path, "utf8")) !== script)
      writeAtomically(path, script, { mode: 0o700 });
  });
  return join(sessions.folder, "bin");
}

function environment(place: RunnerPlace, profile: Profile): Record<string, string> {
  const inherited = Object.entries(process.env).filter(([name]) => !notPassedOn.test(name));
  return {
    ...(Object.fromEntries(inherited) as Record<string, string>),
    PATH: [ownRoster(place, profile), process.env.PATH].filter(Boolean).join(delimiter),
    ROSTER_SOCKET: place.socket,
    ROSTER_AGENT: place.agent,
  };
}

/** What is printed goes into the store and to colleagues. A value shorter than its mask may be an ordinary word. */
function withoutSecrets(text: string, secrets: Profile["secrets"]): string {
  const values = Object.entries(secrets).flatMap(([variable, reference]) => {
    try {
      return Object.values(readSecrets({ [variable]: reference }, process.env));
    } catch {
      return [];
    }
  });
  return values
    .flatMap((value) => value.split("\n").map((line) => line.trim()))
    .filter(({ length }) => length >= hidden.length)
    .sort((left, right) => right.length - left.length)
    .reduce((rest, line) => rest.replaceAll(line, hidden), text);
}

async function prepare(place: RunnerPlace, profile: Profile): Promise<Prepared> {
  const env = environment(place, profile);
  const { command, title, unattended } = await loadAdapter(profile.harness ?? "generic");
  const program = profile.program ?? command;
  if (program === null)
    refuse("harness", "the generic harness has no program of its own; set the agent's `command`");
  findProgram(program, env, [], "install it");
  readSecrets(profile.secrets, env);
  workingFolder(profile);
  const hasTerminal = await place.sessions.choose(profile.provider).hasTerminal();
  const canRunHeadless = unattended?.headless !== undefined;
  if (!hasTerminal && !canRunHeadless && command !== null) {
    refuse("harness", `roster knows no way to run ${title} without a terminal; install tmux`);
  }
  // Where a harness's screen cannot be read, a nudge might answer one of its questions.
  const headless = !hasTerminal || (canRunHeadless && unattended.screen === undefined);
  const takesKey = unattended?.begin !== undefined;
  return { headless, takesKey, resumes: takesKey || (headless && unattended?.keyIn !== undefined) };
}

export function runner(place: RunnerPlace): RunnerCommands {
  const { agent, sessions } = place;
  const nameOf = ({ slot, life }: Which): string => providerName({ agent, slot, life });
  const peek = async (which: Which): Promise<string> =>
    (await sessions.providerOf(nameOf(which)))?.peek(nameOf(which)) ?? "";

  return {
    prepare: ({ profile }) => prepare(place, profile),

    async start({ profile, harness, headless, conversation, ...which }) {
      const launch = [join(ownRoster(place, profile), "roster"), "launch", agent, "--"];
      await sessions.start(profile.provider, nameOf(which), {
        command: sessionCommand(launch, await factsOf(harness), headless, conversation),
        cwd: workingFolder(profile),
        env: { ...environment(place, profile), ROSTER_SESSION: sessionId({ ...which, agent }) },
      });
      return null;
    },

    stop: (which) => sessions.stop(nameOf(which)).then(() => null),

    list: async () =>
      (await sessions.list()).flatMap(({ name, running, exitCode }) => {
        const found = lifeNamed(name);
        return found?.agent === agent ? [{ slot: found.slot, life: found.life, running, exitCode }] : [];
      }),

    look: async ({ harness, headless, secrets = {}, ...which }) =>
      readScreen(await factsOf(harness), headless, withoutSecrets(await peek(which), secrets)),

    peek,

    async nudge({ harness, headless, conversation, line, ...which }) {
      const provider = await sessions.providerOf(nameOf(which));
      await provider?.send(nameOf(which), nudgeLine(await factsOf(harness), headless, conversation, line));
      sessions.stir();
      return null;
    },

    async execute({ profile, command, env, timeoutMs }) {
      try {
        const inherited = environment(place, profile);
        const { ROSTER_SOCKET, ROSTER_AGENT } = inherited as Record<"ROSTER_SOCKET" | "ROSTER_AGENT", string>;
        const whole = {
          ...inherited,
          ...readSecrets(profile.secrets, inherited),
          ...env,
          ROSTER_SOCKET,
          ROSTER_AGENT,
        };
        const start = { command, cwd: workingFolder(profile), env: whole };
        const executed = await execute(start, timeoutMs, place.signal);
        return { ...executed, output: withoutSecrets(executed.output, profile.secrets) };
      } catch (error) {
        return { exitCode: null, timedOut: false, output: causeOf(error) };
      }
    },
  };
}
