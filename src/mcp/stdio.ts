import { Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { setImmediate as nextTurn } from "node:timers/promises";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { toolServer } from "./server.ts";
import type { Tool } from "./tool.ts";

/** Keeps stdout for the protocol. Whatever else writes there, such as a config's `console.log`, goes to stderr. */
function reserveStdout(): Writable {
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr);
  return new Writable({ write: (chunk, _encoding, done) => void write(chunk, () => done()) });
}

/** Serves until the client closes stdin. `loadTools` runs once stdout is safe from it. */
export async function serveOverStdio(loadTools: () => Promise<readonly Tool[]>): Promise<void> {
  const output = reserveStdout();
  const { server, idle } = toolServer(await loadTools());
  await server.connect(new StdioServerTransport(process.stdin, output));
  await finished(process.stdin, { writable: false });
  // The SDK starts a call, and sends its answer, a moment after each is ready.
  await nextTurn();
  await idle();
  await nextTurn();
  await finished(output.end());
}
