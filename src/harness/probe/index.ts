// The harnesses that can be asked about themselves. Of any other, only its version is seen.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { HarnessId } from "../../roster/harness-ids.ts";
import type { Observation } from "../../routing/observation.ts";
import { loadAdapter } from "../index.ts";
import { findProgram, isInstalled as isOnPath } from "../launch/program.ts";
import type { Probe } from "./probe.ts";

const probes: Partial<Record<HarnessId, () => Promise<{ probe: Probe }>>> = {
  "claude-code": () => import("./claude-code.ts"),
  codex: () => import("./codex.ts"),
};

export async function loadProbe(id: HarnessId): Promise<Probe | undefined> {
  return (await probes[id]?.())?.probe;
}

export async function isInstalled(id: HarnessId): Promise<boolean> {
  const { command } = await loadAdapter(id);
  return command !== null && isOnPath(command, process.env);
}

/** Undefined for a harness that has no program, or whose program is neither installed nor needed. */
export async function observe(
  id: HarnessId,
  workspace: string,
  chosen?: string,
): Promise<Observation | undefined> {
  const [{ command }, probe] = await Promise.all([loadAdapter(id), loadProbe(id)]);
  if (chosen === undefined && probe === undefined && !(await isInstalled(id))) return undefined;
  const program = findProgram(chosen ?? command ?? id, process.env, []);
  const place = { program, workspace, scratch: mkdtempSync(join(tmpdir(), "roster-probe-")) };
  try {
    if (probe !== undefined) return await probe.observe(place);
    const printed = await (await import("./converse.ts")).outputOf(place, ["--version"]);
    return { version: printed.trim().split("\n")[0] ?? "", capabilities: {} };
  } finally {
    rmSync(place.scratch, { recursive: true, force: true });
  }
}
