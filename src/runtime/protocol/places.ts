// Where a team's state and socket are. Every command that talks to the controller starts here, so it stays light.
import { closeSync, existsSync, openSync } from "node:fs";
import { userInfo } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { discoverProject, findProjectRoot } from "../../config/discover.ts";
import { userFolder } from "../../config/user-folders.ts";
import { refuse } from "../../roster/finding.ts";
import { quote } from "../../roster/text.ts";
import type { Request } from "./wire.ts";

/** What `sockaddr_un` holds on macOS. Linux holds four more. */
const longestSocketPath = 103;

/** FNV-1a, which tells folders apart without the time that loading node:crypto takes. */
function fingerprint(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(16).padStart(16, "0");
}

/** Outside the project, where neither git nor a flake sees it. */
export function stateFolder(directory: string): string {
  const chosen = process.env.ROSTER_STATE_DIR;
  if (chosen) return resolve(chosen);
  // Discovery lists every agent, so it runs only to say that there is no project.
  const root = findProjectRoot(directory) ?? discoverProject(directory).root;
  const name = basename(root)
    .replace(/[^\w.-]/g, "_")
    .slice(0, 24);
  return join(userFolder("XDG_STATE_HOME"), "teams", `${name}-${fingerprint(root)}`);
}

export function operatorSocket(state: string): string {
  return join(state, "operator.sock");
}

/** Where the NixOS module has systemd make a socket for each account. */
export const hostSockets = "/run/agent-roster/sockets";

/** Says whose those sockets are. Only the project of a host that runs the team has it. */
export function hostSocketsFile(directory: string): string {
  return join(directory, "host-sockets.json");
}

/** Whether systemd runs this project's controller. A state folder of one's own is for a controller of one's own. */
export function isRunByHost(directory: string): boolean {
  return !process.env.ROSTER_STATE_DIR && existsSync(hostSocketsFile(directory));
}

function accountSocket(): string {
  return join(hostSockets, `${userInfo().username}.sock`);
}

/** A session is told its socket, and an account on a host has one. */
export function ownSocket(directory: string): string {
  if (process.env.ROSTER_SOCKET) return process.env.ROSTER_SOCKET;
  return isRunByHost(directory) ? accountSocket() : operatorSocket(stateFolder(directory));
}

/** In an agent's session, that agent is asking. */
export function ownSender(as?: string): Pick<Request, "as" | "session"> {
  const { ROSTER_AGENT, ROSTER_SESSION } = process.env;
  return { as: ROSTER_AGENT || as, session: ROSTER_SESSION || undefined };
}

/** A name for the socket that the system accepts, which is good until `release`. Node would cut a long one short. */
export function socketAddress(path: string): { address: string; release(): void } {
  if (Buffer.byteLength(path) <= longestSocketPath) return { address: path, release: () => {} };
  if (!existsSync("/proc/self/fd")) {
    refuse("controller", `${quote(path)} is too long for a socket; set ROSTER_STATE_DIR to a shorter folder`);
  }
  const folder = openSync(dirname(path), "r");
  return { address: `/proc/self/fd/${folder}/${basename(path)}`, release: () => closeSync(folder) };
}

/** Where the sessions are when the controller runs them itself. */
export function sessionsFolder(state: string): string {
  return join(state, "sessions");
}

/** Where they are on a host: in the agent's own home, as the controller's folder is closed to it. */
export function runnerFolder(agent: string): string {
  return join(userFolder("XDG_STATE_HOME"), "runners", agent);
}
