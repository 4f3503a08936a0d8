import type { Output } from "../files/plan.ts";
import { projectScript } from "./files.ts";
import { gateArguments, type InstalledGate, timeoutSeconds } from "./hooks.ts";
import renderPlugin from "./opencode-plugin.js.hbs";

/** The plugin for OpenCode's config `folder`. Without `gate`, it calls the gate of the project that holds the folder. */
export function opencodeGatePlugin(folder: string = ".opencode", gate?: InstalledGate): Output {
  const up = "../".repeat(folder.split("/").length + 1);
  const command = gateArguments(gate ?? { script: up + projectScript });
  return {
    path: `${folder}/plugins/roster-spawn-gate.js`,
    content: renderPlugin({ command: JSON.stringify(command), timeout: timeoutSeconds * 1000 }),
  };
}
