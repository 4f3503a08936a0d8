import { refuse } from "../../roster/finding.ts";
import { runnerFolder } from "../../runtime/protocol/places.ts";
import { serveAsRunner } from "../../runtime/runner/serve.ts";
import { Sessions } from "../../runtime/sessions/sessions.ts";
import type { CommonOptions, ExitCode } from "../command.ts";
import { note } from "../terminal.ts";

export async function run(_options: CommonOptions, [agent]: [string]): Promise<ExitCode> {
  const socket = process.env.ROSTER_SOCKET || refuse("runner", "ROSTER_SOCKET must name the agent's socket");
  const stopping = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stopping.abort());
  await serveAsRunner(
    { agent, socket, sessions: new Sessions(runnerFolder(agent)), signal: stopping.signal },
    note,
  );
  return 0;
}
