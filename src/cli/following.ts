import { refuse } from "../roster/finding.ts";
import type { TeamClient } from "../runtime/controller/operations/index.ts";
import { type TeamOptions, withTeam } from "./team-client.ts";

/** Runs a call that prints as it goes, until its reader leaves, as `head` does. An `endless` one never has a result. */
export function whileRead(
  options: TeamOptions,
  { endless = false },
  call: (team: TeamClient) => Promise<unknown>,
): Promise<void> {
  return withTeam(options, async (team) => {
    let isRead = true;
    process.stdout.on("error", () => {
      isRead = false;
      team.close();
    });
    await call(team).catch((error) => {
      if (!isRead) return;
      if (endless && Object(error).findings?.[0]?.rule === "connection")
        refuse("connection", "the controller has stopped");
      throw error;
    });
  });
}
