// One socket. Whoever can open it is its owner, and can slow down nobody but itself.
import { chmodSync, rmSync } from "node:fs";
import { createServer, type Server, type Socket } from "node:net";
import { socketAddress } from "../protocol/places.ts";
import { frame, Lines, longestRequest, type Response } from "../protocol/wire.ts";
import { answer, type Owner } from "./request.ts";
import type { Team } from "./team.ts";

/** A path to make the socket at, or one that systemd has made and handed over. */
export type Door = Owner & ({ path: string } | { fd: number });

export interface Listener {
  /** Ends every connection, once what has been sent on it is out. */
  close(): Promise<void>;
}

const mostUnderWay = 64;
const mostConnections = { agent: 128, operator: 1024 };
const tooLong = { rule: "request", message: `the request is longer than ${longestRequest} bytes` };

function serve(socket: Socket, owner: Owner, team: Team): void {
  const ended = new AbortController();
  const lines = new Lines(longestRequest);
  const waiting: (string | null)[] = [];
  let underWay = 0;
  const send = (response: Response): Promise<void> =>
    new Promise((resolve) => (socket.writable ? socket.write(frame(response), () => resolve()) : resolve()));
  const connection = { team, owner, send, signal: ended.signal, uploads: [] };

  const handle = async (line: string | null): Promise<void> =>
    send(line === null ? { id: null, error: tooLong } : await answer(line, connection));
  // A client that does not read its answers is not read from.
  const advance = (): void => {
    for (const line of waiting.splice(0, mostUnderWay - underWay)) {
      underWay++;
      void handle(line).then(() => {
        underWay--;
        advance();
      });
    }
    if (waiting.length > 0) socket.pause();
    else socket.resume();
  };

  socket.on("data", (chunk: Buffer) => {
    for (const line of lines.take(chunk)) waiting.push(line);
    advance();
  });
  socket.on("error", () => socket.destroy());
  socket.on("close", () => ended.abort());
}

export function bind(server: Server, options: { path: string } | { fd: number }): Promise<void> {
  return new Promise((resolve, reject) => server.once("error", reject).listen(options, resolve));
}

export async function listen(door: Door, team: Team): Promise<Listener> {
  const sockets = new Set<Socket>();
  const server = createServer((socket) => {
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket));
    serve(socket, { member: door.member, operator: door.operator }, team);
  });
  server.maxConnections = mostConnections[door.operator ? "operator" : "agent"];

  if ("fd" in door) await bind(server, { fd: door.fd });
  else {
    const { address, release } = socketAddress(door.path);
    server.on("close", release);
    rmSync(door.path, { force: true });
    await bind(server, { path: address });
    chmodSync(door.path, 0o600);
  }
  server.on("error", (error) => team.log(`a socket failed: ${error.message}`));

  return {
    async close(): Promise<void> {
      const closed = new Promise((resolve) => server.close(resolve));
      for (const socket of sockets) socket.destroySoon();
      const impatient = setTimeout(() => {
        for (const socket of sockets) socket.destroy();
      }, 1000);
      await closed;
      clearTimeout(impatient);
    },
  };
}
