import { Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { setImmediate as nextTurn } from "node:timers/promises";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { type Offer, toolServer } from "./server.ts";

/** Keeps stdout for the protocol. Whatever else writes there, such as a config's `console.log`, goes to stderr. */
function reserveStdout(): Writable {
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr);
  return new Writable({ write: (chunk, _encoding, done) => void write(chunk, () => done()) });
}

/** Serves until the client closes stdin. `load` runs once stdout is safe from it. */
export async function serveOverStdio(load: () => Promise<Offer>): Promise<void> {
  const output = reserveStdout();
  const { server, idle } = toolServer(await load());
  await server.connect(new StdioServerTransport(process.stdin, output));
  await finished(process.stdin, { writable: false });
  // The SDK starts a call, and sends its answer, a moment after each is ready.
  await nextTurn();
  await idle();
  await nextTurn();
  await finished(output.end());
}
