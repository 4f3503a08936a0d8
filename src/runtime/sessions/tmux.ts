// Sessions in a tmux server of their own, which reads no config of the user's.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { shellWord } from "../../files/shell.ts";
import { refuse } from "../../roster/finding.ts";
import { quote } from "../../roster/text.ts";
import { isServed } from "../protocol/served.ts";
import { endTree, isAlive, markOf, markVariable } from "./processes.ts";
import { type Asked, ask, succeeded } from "./program.ts";
import { type Attachment, longestPeek, type Observed, type Provider, type Start } from "./provider.ts";

/** Relative to the folder, since the whole path may be too long for a socket. */
const socket = "tmux.sock";
const server = ["-u", "-f", "/dev/null", "-S", socket];
const isAbsent = /no server running|No such file or directory|no current target|can't find|no sessions/;
const isLeaving = /server exited|lost server/;
const facts = "#{session_name} #{pane_pid} #{pane_dead} #{pane_dead_status} #{pane_dead_signal}";
/** A harness takes an Enter that comes with the text for part of a paste. */
const beforeEnterMs = 300;

/** tmux may drop what a pane prints just before it dies, which is usually the reason why. */
const linger = "code=$?; sleep 0.3; exit $code";

/** Without the `=`, `worker-1` would match `worker-10`. */
function target(name: string): string {
  return `=${name}:`;
}

function observed(row: string): Observed {
  const [name = "", pid, dead, status, signal] = row.split(" ");
  const exitCode = status ? Number(status) : Number(signal) > 0 ? 128 + Number(signal) : null;
  // The terminal closes a moment before the process ends.
  const running = dead !== "1" || (exitCode === null && isAlive(Number(pid)));
  return { name, running, exitCode, pid: Number(pid) };
}

export class Tmux implements Provider {
  private readonly folder: string;
  private pastes = 0;

  constructor(folder: string) {
    this.folder = folder;
  }

  async hasTerminal(): Promise<boolean> {
    return true;
  }

  async start(name: string, { command, cwd, env }: Start): Promise<void> {
    const earlier = await this.find(name);
    if (earlier?.running) refuse("session", `${quote(name)} is already running`);
    if (earlier !== undefined) await this.stop(name);
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    // Not in `env`, which the server would have too.
    const mark = `export ${markVariable}=${markOf(this.folder, name)}`;
    // tmux would expand a `#` in the folder and cut the command at a `;`, so both travel as a variable.
    const script = `unset ROSTER_START TMUX TMUX_PANE; ${mark}; trap : INT QUIT; (cd ${shellWord(cwd)} && exec ${command.map(shellWord).join(" ")}); ${linger}`;
    const whole = { ...env, ROSTER_START: script };
    const names = Object.keys(whole).filter((it) => /^\w+$/.test(it));
    const commands = [
      ["set", "-g", "remain-on-exit", "on"],
      ["set", "-gq", "remain-on-exit-format", ""],
      // The values come from the client's own environment, and so are in nobody's arguments.
      ["set", "-g", "update-environment", names.join(" ")],
      ["new-session", "-d", "-s", name, "-x", "200", "-y", "50", "/bin/sh", "-c", 'eval "$ROSTER_START"'],
    ];
    succeeded("tmux", await this.run(commands, { env: whole }));
  }

  async stop(name: string): Promise<void> {
    const found = await this.find(name);
    // Also when the server has gone, which ends only what heeds a hangup.
    await endTree({ leader: found?.pid ?? 0, hasEnded: !found?.running, mark: markOf(this.folder, name) });
    if (found !== undefined) await this.unlessAbsent([["kill-session", "-t", target(name)]]);
  }

  async list(): Promise<Observed[]> {
    const panes = await this.panes([]);
    // tmux may not have collected the exit code yet. The end of another child makes it.
    return panes.some(({ running, exitCode }) => !running && exitCode === null)
      ? this.panes([["run-shell", "true"]])
      : panes;
  }

  async send(name: string, line: string): Promise<void> {
    await this.paste(name, line, "-p -r");
    await sleep(beforeEnterMs);
    await this.paste(name, "\r", "-r");
  }

  async peek(name: string): Promise<string> {
    const screen = await this.unlessAbsent([["capture-pane", "-p", "-J", "-S", "-", "-t", this.pane(name)]]);
    return screen
      .split("\n")
      .map((line) => line.trimEnd())
      .join("\n")
      .trimEnd()
      .slice(-longestPeek);
  }

  attach(name: string): Attachment {
    return { command: ["tmux", ...server, "attach-session", "-E", "-t", target(name)], cwd: this.folder };
  }

  private async panes(first: readonly string[][]): Promise<Observed[]> {
    const rows = (await this.unlessAbsent([...first, ["list-panes", "-a", "-F", facts]]))
      .split("\n")
      .filter(Boolean);
    // Someone who attached may have opened more panes. The agent's is the first.
    return rows.map(observed).filter(({ name }, at, all) => all[at - 1]?.name !== name);
  }

  private pane(name: string): string {
    return `${target(name)}0.0`;
  }

  private async find(name: string): Promise<Observed | undefined> {
    return (await this.list()).find((it) => it.name === name);
  }

  /** Unlike `send-keys`, a paste takes any text and arrives in copy mode too. Into a dead pane, it crashes tmux 3.3. */
  private async paste(name: string, input: string, flags: string): Promise<void> {
    const [buffer, pane] = [`roster-${process.pid}-${++this.pastes}`, this.pane(name)];
    const paste = `paste-buffer ${flags} -d -b ${buffer} -t '${pane}'`;
    const ifAlive = ["if-shell", "-F", "-t", pane, "#{pane_dead}", `delete-buffer -b ${buffer}`, paste];
    await this.unlessAbsent([["load-buffer", "-b", buffer, "-"], ifAlive], input);
  }

  private async unlessAbsent(commands: readonly string[][], input?: string): Promise<string> {
    // With no server, tmux need not be installed. With one, its absence is no answer.
    if (!(await isServed(join(this.folder, socket)))) return "";
    const asked = await this.run(commands, { input });
    return asked.exitCode !== 0 && isAbsent.test(asked.stderr) ? "" : succeeded("tmux", asked);
  }

  /** The server leaves with its last session, and drops whoever connects just then. */
  private async run(
    commands: readonly string[][],
    given: { env?: Start["env"]; input?: string },
  ): Promise<Asked> {
    const args = [...server, ...commands.flatMap((command) => [";", ...command]).slice(1)];
    for (let tries = 1; ; tries++) {
      const asked = await ask("tmux", args, { cwd: this.folder, ...given });
      if (!isLeaving.test(asked.stderr) || tries === 5) return asked;
      await sleep(50 * tries);
    }
  }
}
