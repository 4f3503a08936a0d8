// The config that an edit is made to: a project, or the user's own.
import { basename, dirname } from "node:path";
import { hashOf } from "../../files/manifest.ts";
import { type Compiled, compile } from "../compile.ts";
import { agentFilesAmong, agentsFolder } from "../discover.ts";
import { examine } from "../examine.ts";
import { pinOf } from "../pin.ts";
import { type Overlay, Reader } from "../reader.ts";
import { discoverUserConfig, readUserConfig, userConfigFolder } from "../user.ts";
import { loadWorkflows } from "../workflows.ts";
import type { State } from "./proposal.ts";
import type { EditPlan } from "./types.ts";

/** A user with no config is taken to have an empty one. */
export function compileUserConfig(): Promise<Compiled> {
  const found = discoverUserConfig();
  if (found !== undefined) return compile(found);
  const [root, configFile] = [userConfigFolder(), "config.json"];
  return compile({ root, configFile, agentFiles: [] }, new Reader(root, new Map([[configFile, "{}\n"]])));
}

/** The config as it would be. The files that do not change are not read again. */
export function compileThrough({ project, reader }: Compiled, overlay: Overlay): Promise<Compiled> {
  const files = new Set([...project.agentFiles.map(({ file }) => file), ...overlay.keys()]);
  const present = [...files].filter((file) => dirname(file) === agentsFolder && overlay.get(file) !== null);
  const agentFiles = agentFilesAmong(present.map((file) => basename(file)));
  return compile({ ...project, agentFiles }, reader.through(new Map([...reader.overlay, ...overlay])));
}

export async function stateOf(scope: EditPlan["scope"], compiled: Compiled): Promise<State> {
  const examined = scope === "user" ? await readUserConfig(compiled) : await examine(compiled);
  // An edit may take several steps to satisfy a formula or an order, so these do not stand in its way.
  const { findings } =
    scope === "user" ? { findings: [] } : await loadWorkflows(examined, { committed: true });
  const warnings = findings.map((finding) => ({ ...finding, severity: "warning" as const }));
  return { ...examined, findings: [...examined.findings, ...warnings], project: compiled.project, compiled };
}

export function basisOf(compiled: Compiled): string {
  return hashOf(JSON.stringify(pinOf(compiled)));
}

export function hashOfPlan({ scope, root, basis, changes }: Omit<EditPlan, "hash">): string {
  const texts = changes.map(({ path, before, after }) => [path, before, after]);
  return hashOf(JSON.stringify([scope, root, basis, texts]));
}
