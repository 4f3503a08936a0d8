// What an import needs to know of its project. It needs only the config, so the roster may be in any state.
import { realpathSync } from "node:fs";
import { discoverProject, findProjectRoot, isCode, type Project } from "../config/discover.ts";
import type { ProjectOptions } from "../config/load.ts";
import { readSources } from "../config/sources.ts";
import { compileTrusted } from "../config/trust.ts";
import { trustRecord } from "../config/trust-store.ts";
import { attempt } from "../files/system-error.ts";
import { type Finding, located, RosterError, refuse, warning } from "../roster/finding.ts";
import { rosterSchema } from "../roster/schema/roster.ts";
import { checkShape } from "../roster/shape.ts";
import type { RosterInput } from "../roster/types.ts";

export interface Target {
  /** The real path of the folder that the import runs in. */
  start: string;
  root: string;
  /** Absent when the folder is not a project yet. */
  configFile?: string;
  /** Absent when it could not be read. */
  config?: Partial<RosterInput>;
  /** The names of the agents that the config itself defines. */
  inline: ReadonlySet<string>;
  warnings: Finding[];
}

/** JSON runs nothing, and what an import takes from it names no command. A pin is of the whole project, or it fails. */
async function readConfig(project: Project, trust: boolean): Promise<Pick<Target, "config" | "inline">> {
  const needsNoTrust = trust || !isCode(project.configFile);
  const isPinned = !needsNoTrust && trustRecord(project.root)?.pins !== undefined;
  const compiled = await compileTrusted(isPinned ? project : { ...project, agentFiles: [] }, needsNoTrust);
  const { written, origins } = await readSources(compiled);
  const { value: config, broken } = checkShape(rosterSchema, written.config, null);
  if (broken.has("defaults")) refuse("load", "it has an error, which `roster check` shows");
  const inline = [...origins].filter(([, { file }]) => file === project.configFile).map(([name]) => name);
  return { config, inline: new Set(inline) };
}

export async function readTarget({ directory = ".", trust = false }: ProjectOptions): Promise<Target> {
  const start = attempt("open", directory, () => realpathSync(directory));
  const bare = { start, root: start, inline: new Set<string>(), warnings: [] };
  if (findProjectRoot(start) === undefined) return { ...bare, config: {} };

  const project = discoverProject(start);
  const { root, configFile } = project;
  try {
    return { ...bare, root, configFile, ...(await readConfig(project, trust)) };
  } catch (error) {
    if (!(error instanceof RosterError)) throw error;
    const warnings = error.findings.map(({ rule, message }) =>
      located(warning(rule, null, [], `its \`defaults\` and its own agents were not read: ${message}`), {
        file: configFile,
      }),
    );
    return { ...bare, root, configFile, warnings };
  }
}
