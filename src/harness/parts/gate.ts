import type { Output } from "../../files/plan.ts";
import { gateScript, hostGateSchema, type InstalledGate } from "../../gate/index.ts";
import type { Roster } from "../../roster/types.ts";

/** A launch brings a gate of its own, so that it holds in any folder. Undefined without `spawnGate`. */
export function launchGate(
  roster: Roster,
  runFolder: string,
): (InstalledGate & { files: Output[] }) | undefined {
  if (roster.spawnGate === undefined) return undefined;
  const [script, schema] = ["check-agent-spawn.sh", "agent-spawn-requirements.json"];
  return {
    script: `${runFolder}/${script}`,
    schema: `${runFolder}/${schema}`,
    files: [
      { path: script, content: gateScript() },
      { path: schema, content: hostGateSchema(roster, {}) },
    ],
  };
}
