// systemd starts the controller for any request, so on a host "down" is a controller that only waits for `up`.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import { attempt } from "../../files/system-error.ts";
import { frame, Lines, longestRequest, type Request, teamIsDown } from "../protocol/wire.ts";
import type { HandedDoor } from "./handover.ts";
import { bind } from "./listener.ts";

const mostConnections = 128;

/** Empty, so that a full disk has room for it. */
function mark(stateFolder: string): string {
  return join(stateFolder, "down");
}

export function isDown(stateFolder: string): boolean {
  return existsSync(mark(stateFolder));
}

export function stayDown(stateFolder: string): void {
  attempt("write", mark(stateFolder), () => writeFileSync(mark(stateFolder), "", { flush: true }));
}

function requestIn(line: string | null): Partial<Request> {
  try {
    return Object(JSON.parse(line ?? ""));
  } catch {
    return {};
  }
}

/** Refuses every request, and resolves once an operator has asked for `up`. The store stays closed. */
export function standBy(doors: readonly HandedDoor[], stateFolder: string): Promise<void> {
  return new Promise((resolve, reject) => {
    const serve = (socket: Socket, { operator, member = "" }: HandedDoor): void => {
      const lines = new Lines(longestRequest);
      socket.on("error", () => socket.destroy());
      socket.on("data", (chunk: Buffer) => {
        const [line] = lines.take(chunk);
        if (line === undefined) return;
        socket.removeAllListeners("data");
        const { id, op } = requestIn(line);
        if (!operator || op !== "up" || typeof id !== "number") {
          socket.end(frame({ id: null, error: teamIsDown }), () => socket.destroy());
          return;
        }
        rmSync(mark(stateFolder), { force: true });
        // From here on a request waits in its socket for the real controller.
        for (const { server } of listeners) server.close();
        socket.end(frame({ id, result: null, actor: member }), resolve);
      });
    };
    const listeners = doors.map((door) => ({ door, server: createServer((socket) => serve(socket, door)) }));
    for (const { door, server } of listeners) {
      server.maxConnections = mostConnections;
      bind(server, { fd: door.fd }).catch(reject);
    }
  });
}
