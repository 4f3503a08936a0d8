// The spawn gate: one script and one schema, which Claude Code, Codex and OpenCode all call. Pure.
//
// In a project, `projectGate` writes both and registers them with Claude Code. An adapter adds `codexGateEntries()`
// or `opencodeGatePlugin()` when `spawnGate` is set. On a host, install `gateScript()` and `hostGateSchema()`, and
// pass their paths as an `InstalledGate`.
import type { Wanted } from "../files/plan.ts";
import type { Roster } from "../roster/types.ts";
import { gateFiles } from "./files.ts";
import { claudeGateEntries } from "./hooks.ts";

export { gateScript, hostGateSchema } from "./files.ts";
export {
  claudeGateHook,
  claudeGateSettings,
  codexGateEntries,
  codexGateHook,
  type InstalledGate,
} from "./hooks.ts";
export { opencodeGatePlugin } from "./opencode.ts";
export { spawnTargets } from "./requirements.ts";

/** What `roster gen` writes for the gate, whatever `harnesses` holds. */
export function projectGate(roster: Roster): Wanted[] {
  return roster.spawnGate ? [...gateFiles(roster), ...claudeGateEntries()] : [];
}
