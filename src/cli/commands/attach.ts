import { hostname, userInfo } from "node:os";
import { shellWord } from "../../files/shell.ts";
import { isInstalled } from "../../harness/launch/program.ts";
import { runInForeground } from "../../harness/launch/start.ts";
import { refuse } from "../../roster/finding.ts";
import { quote } from "../../roster/text.ts";
import { runnerFolder, sessionsFolder } from "../../runtime/protocol/places.ts";
import { Sessions } from "../../runtime/sessions/sessions.ts";
import { type TeamOptions, withTeam } from "../team-client.ts";
import { note } from "../terminal.ts";

/** A session's terminal is a shell of its account, so the system decides who gets it. */
function asAccount(account: string, session: string): Promise<number> {
  const attach = ["roster", "attach", session];
  const ssh = `ssh -t ${account}@${hostname()} ${attach.map(shellWord).join(" ")}`;
  if (!isInstalled("sudo", process.env))
    refuse("session", `the session is in another account; run ${quote(ssh)}`);
  note(`the session is in another account, so this goes through sudo; another way is ${quote(ssh)}`);
  return runInForeground("sudo", ["-i", "-u", account, "--", ...attach], process.env);
}

export async function run(options: TeamOptions, [target]: [string]): Promise<number> {
  const found = await withTeam(options, (team) => team.call("session.locate", { target }));
  if (!process.stdin.isTTY)
    refuse("session", `attaching needs a terminal; ${quote(`roster peek ${target}`)} needs none`);
  if ("account" in found && found.account && found.account !== userInfo().username) {
    return asAccount(found.account, found.session.replace(/#\d+$/, ""));
  }
  const folder =
    "stateFolder" in found && found.stateFolder
      ? sessionsFolder(found.stateFolder)
      : runnerFolder(found.agent);
  const provider = await new Sessions(folder).providerOf(found.name);
  if (provider === undefined)
    refuse("session", `${quote(found.session)} is not among the sessions in ${quote(folder)}`);
  const {
    command: [program = "", ...args],
    cwd,
  } = provider.attach(found.name);
  if (!(await provider.hasTerminal()))
    note(`${found.session} has no terminal, so this only shows its output; Ctrl-C leaves`);
  process.chdir(cwd);
  // Inside the user's own tmux, ours would refuse to nest.
  return runInForeground(program, args, { ...process.env, TMUX: undefined });
}
