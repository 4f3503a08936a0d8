import type { TeamApi } from "../../runtime/controller/operations/index.ts";
import { Client, reach } from "../../runtime/protocol/client.ts";
import { ownSocket } from "../../runtime/protocol/places.ts";
import type { ExitCode } from "../command.ts";
import { report, type TeamOptions } from "../team-client.ts";
import { count, printJson, printLines } from "../terminal.ts";

/** Stopping what is not running succeeds. */
export async function down(options: TeamOptions): Promise<ExitCode> {
  const socket = await reach(ownSocket(options.directory));
  if (socket !== undefined) {
    const team = new Client<TeamApi>(socket, { as: process.env.ROSTER_AGENT || undefined });
    await team.call("down", {});
    await team.closed;
  }
  if (options.json) printJson({ ok: true, wasRunning: socket !== undefined });
  else printLines([socket === undefined ? "no controller was running" : "stopped"]);
  return 0;
}

export function reload(options: TeamOptions): Promise<ExitCode> {
  return report(options, "reload", {}, ({ agents }) => [`reloaded ${count(agents, "agent")}`]);
}
