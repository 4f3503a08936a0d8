import { connect, createServer, type Socket } from "node:net";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { temporaryFolder } from "./cli.ts";

/** What becomes of a COMMIT whose sender is cut off: it is carried out, never arrives, or waits for `deliver`. */
type Fate = "arrives" | "is lost" | "is late";

/** Stands between a store and the socket in `serverFolder`, as a network would. */
export async function relayTo(serverFolder: string) {
  const folder = temporaryFolder();
  const sockets = new Set<Socket>();
  let plan: { fate: Fate; after?: () => void } | undefined;
  let deliver = async () => {};

  const relay = createServer((near) => {
    const far = connect(join(serverFolder, ".s.PGSQL.5432"));
    for (const socket of [near, far]) sockets.add(socket.on("error", () => {}));
    let isCut = false;
    far.on("data", (data) => near.write(data)).on("close", () => near.destroy());
    near.on("close", () => isCut || far.destroy());
    near.on("data", (data) => {
      if (plan === undefined || !data.includes("MARK")) return void far.write(data);
      const { fate, after } = plan;
      [plan, isCut] = [undefined, true];
      near.destroy();
      if (fate === "arrives") far.write(data);
      if (fate === "is lost") far.destroy();
      deliver = () => new Promise((resolve) => far.once("data", () => resolve()).write(data));
      after?.();
    });
  });
  await new Promise<void>((resolve) => relay.listen(join(folder, ".s.PGSQL.5432"), resolve));
  const unplug = () => {
    relay.close();
    for (const socket of sockets) socket.end();
  };
  onTestFinished(unplug);
  return {
    folder,
    unplug,
    deliver: () => deliver(),
    /** Cuts the connection as it sends a value that says MARK, which goes in one packet with the COMMIT after it. */
    cutAtCommit(fate: Fate, after?: () => void) {
      plan = { fate, after };
    },
  };
}
