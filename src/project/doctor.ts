import { discoverProject } from "../config/discover.ts";
import { loadProject, type ProjectOptions } from "../config/load.ts";
import { type Diagnosis, type Situation, withOwnFix } from "../doctor/check.ts";
import { readHost } from "../doctor/host-file.ts";
import { checks } from "../doctor/index.ts";
import { type PublicKey, readPublicKeys } from "../doctor/public-keys.ts";
import { hasErrors, RosterError } from "../roster/finding.ts";
import { generate } from "./generate.ts";

export interface DoctorOptions extends ProjectOptions {
  /** What the host has deployed. By default, `/etc/agent-roster/host.json`. */
  hostFile?: string;
}

export interface DoctorResult {
  ok: boolean;
  /** The project that was checked, if one was. */
  root: string | null;
  /** The host that was checked, if one was. */
  host: { name: string | null; agents: string[] } | null;
  findings: Diagnosis[];
  publicKeys: PublicKey[];
}

/** A refusal that names no file says only that the folder has no project. */
function isOutsideProject(directory: string): boolean {
  try {
    return !discoverProject(directory);
  } catch (thrown) {
    return thrown instanceof RosterError && thrown.findings.every(({ file }) => file === null);
  }
}

async function openProject(options: ProjectOptions): Promise<Situation["project"]> {
  const { project, roster, settings } = await loadProject(options);
  return { root: project.root, roster, settings, outputs: () => generate({ ...options, check: true }) };
}

/** Changes nothing. Never throws for a mistake in the project or on the host, and one hides no other. */
export async function doctor({ hostFile, ...options }: DoctorOptions = {}): Promise<DoctorResult> {
  const found: Diagnosis[][] = [];
  const unlessRefused = async <T>(step: () => T | Promise<T>): Promise<T | undefined> => {
    try {
      return await step();
    } catch (thrown) {
      if (!(thrown instanceof RosterError)) throw thrown;
      found.push(thrown.findings.map(withOwnFix));
      return undefined;
    }
  };

  const host = await unlessRefused(() => readHost(hostFile));
  const isHostAlone = (host !== undefined || found.length > 0) && isOutsideProject(options.directory ?? ".");
  const project = isHostAlone ? undefined : await unlessRefused(() => openProject(options));
  for (const check of checks)
    found.push((await unlessRefused(() => check({ project, host, env: process.env }))) ?? []);
  const { keys, findings: aboutKeys } = readPublicKeys(host);
  const findings = [...found.flat(), ...aboutKeys];
  return {
    ok: !hasErrors(findings),
    root: project?.root ?? null,
    host: host === undefined ? null : { name: host.host, agents: Object.keys(host.agents) },
    findings,
    publicKeys: keys,
  };
}
