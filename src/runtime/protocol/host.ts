// A host's controller answers even while the team is down.
import { RosterError } from "../../roster/finding.ts";
import { Client } from "./client.ts";
import { teamIsDown } from "./wire.ts";

type Returns<Result> = { args: object; item: never; result: Result };
type HostApi = { ping: Returns<{ pid: number }>; up: Returns<null>; down: Returns<null> };

/** One request. `down` returns once the controller has stopped. */
export async function askHost<Op extends keyof HostApi>(
  socket: string,
  op: Op,
): Promise<HostApi[Op]["result"] | "down"> {
  const team = await Client.open<HostApi>(socket);
  try {
    const result = await team.call(op, {});
    if (op === "down") await team.closed;
    return result;
  } catch (error) {
    if (error instanceof RosterError && error.findings[0]?.rule === teamIsDown.rule) return "down";
    throw error;
  } finally {
    team.close();
  }
}
