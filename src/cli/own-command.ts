import { realpathSync } from "node:fs";
import type { OwnCommand } from "../harness/parts/grants.ts";
import type { CommonOptions } from "./command.ts";

const folders = ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"];

/** This very `roster`, with this run's project and trust, whatever folder and variables a harness starts it with. */
export function ownCommand({ deployed, trust }: CommonOptions, root: string): OwnCommand {
  const project = deployed ? ["--deployed", root] : ["-C", root, ...(trust ? ["--trust"] : [])];
  const set = folders.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : []));
  return {
    command: process.execPath,
    args: [realpathSync(process.argv[1] ?? ""), ...project],
    env: Object.fromEntries(set),
  };
}
