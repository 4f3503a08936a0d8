import type { TeamApi } from "../../runtime/controller/operations/index.ts";
import { Client, reach } from "../../runtime/protocol/client.ts";
import { isRunByHost, ownSocket, sessionsFolder, stateFolder } from "../../runtime/protocol/places.ts";
import type { ExitCode } from "../command.ts";
import { report, type TeamOptions } from "../team-client.ts";
import { count, printJson, printLines } from "../terminal.ts";

/** What a controller that crashed has left running. The next one releases their claims. */
async function stopLeftovers({ directory }: TeamOptions): Promise<number> {
  if (process.env.ROSTER_SOCKET) return 0;
  const { Sessions } = await import("../../runtime/sessions/sessions.ts");
  return new Sessions(sessionsFolder(stateFolder(directory))).stopAll();
}

/** Stopping what is not running succeeds. */
export async function down(options: TeamOptions): Promise<ExitCode> {
  if (isRunByHost(options.directory)) return (await import("../host-control.ts")).down(options);
  const socket = await reach(ownSocket(options.directory));
  if (socket !== undefined) {
    const team = new Client<TeamApi>(socket, { as: process.env.ROSTER_AGENT || undefined });
    await team.call("down", {});
    await team.closed;
  }
  const leftovers = await stopLeftovers(options);
  const also = leftovers === 0 ? "" : `; stopped ${count(leftovers, "session")} that it had left`;
  if (options.json) printJson({ ok: true, wasRunning: socket !== undefined });
  else printLines([`${socket === undefined ? "no controller was running" : "stopped"}${also}`]);
  return 0;
}

export async function reload(options: TeamOptions): Promise<ExitCode> {
  if (isRunByHost(options.directory)) return (await import("../host-control.ts")).reload();
  return report(options, "reload", {}, ({ agents }) => [`reloaded ${count(agents, "agent")}`]);
}
