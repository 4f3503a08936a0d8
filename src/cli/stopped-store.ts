// For the commands that open the store themselves, which they may only while no controller has it.
import { mkdirSync, statSync } from "node:fs";
import { loadProject } from "../config/load.ts";
import { withLock } from "../files/lock.ts";
import { attempt } from "../files/system-error.ts";
import { refuse } from "../roster/finding.ts";
import type { Settings } from "../roster/schema/settings.ts";
import { quote } from "../roster/text.ts";
import { operatorSocket, stateFolder } from "../runtime/protocol/places.ts";
import { isServed } from "../runtime/protocol/served.ts";
import { openDatabase } from "../runtime/store/open.ts";
import { Store } from "../runtime/store/store.ts";
import type { CommonOptions } from "./command.ts";

export interface Stopped {
  state: string;
  settings: Settings;
  /** The store that the settings choose. */
  withStore<T>(use: (store: Store) => Promise<T>): Promise<T>;
}

/** No controller starts on this host until `work` is done. */
export async function whileStopped<T>(options: CommonOptions, work: (it: Stopped) => Promise<T>): Promise<T> {
  const { ROSTER_AGENT, ROSTER_SOCKET, ROSTER_STATE_DIR } = process.env;
  if (ROSTER_AGENT) refuse("authority", "the whole store is for operators, and this is an agent's session");
  if ((ROSTER_SOCKET || options.deployed) && !ROSTER_STATE_DIR) {
    refuse(
      "store",
      "the store is the controller's; run this as its user, with ROSTER_STATE_DIR set to its folder",
    );
  }
  const state = stateFolder(options.directory);
  const { settings } = await loadProject(options);
  const withStore: Stopped["withStore"] = async (use) => {
    const store = await Store.open(await openDatabase(state, settings));
    return use(store).finally(() => store.close());
  };
  attempt("create", state, () => mkdirSync(state, { recursive: true, mode: 0o700 }));
  // A file that root made here would be closed to the controller.
  if (statSync(state).uid !== process.getuid?.())
    refuse("store", `run this as the user who owns ${quote(state)}`);
  const stop = options.deployed ? "systemctl stop agent-roster.target" : "roster down";
  return withLock(state, "starting.lock", async () => {
    if (await isServed(operatorSocket(state)))
      refuse("controller", `the controller is running; stop it with ${quote(stop)}`);
    return work({ state, settings, withStore });
  });
}
