// `up` and `down` where systemd runs the controller. They ask through the caller's socket, and so need no root.
import { refuse } from "../roster/finding.ts";
import { askHost } from "../runtime/protocol/host.ts";
import { ownSocket } from "../runtime/protocol/places.ts";
import type { CommonOptions, ExitCode } from "./command.ts";
import { printJson, printLines } from "./terminal.ts";

export async function up({ directory, json }: CommonOptions): Promise<ExitCode> {
  const socket = ownSocket(directory);
  const earlier = await askHost(socket, "ping");
  // Another `up` may have won the race, which is as good.
  if (earlier === "down") await askHost(socket, "up").catch(() => {});
  const now = earlier === "down" ? await askHost(socket, "ping") : earlier;
  if (now === "down") refuse("authority", "the team is down, and only an operator can bring it up");
  if (json) printJson({ ok: true, pid: now.pid, wasRunning: earlier !== "down", findings: [] });
  else {
    const log = "`journalctl -u agent-roster-controller`";
    printLines([`the team ${earlier === "down" ? "is" : "was already"} up; its log is ${log}`]);
  }
  return 0;
}

export async function down({ directory, json }: CommonOptions): Promise<ExitCode> {
  const wasRunning = (await askHost(ownSocket(directory), "down")) !== "down";
  const until = "until `roster up`, across switches and boots too";
  if (json) printJson({ ok: true, wasRunning });
  else printLines([`the team ${wasRunning ? "is" : "was already"} down, and stays so ${until}`]);
  return 0;
}

export function reload(): never {
  return refuse(
    "reload",
    "a host's roster is the one that was deployed; change it with `roster gen` and `nixos-rebuild switch`",
  );
}
